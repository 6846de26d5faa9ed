//! Rate limits. Each caller has a rate of its own, and may spend a minute's worth at once.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const MINUTE: Duration = Duration::from_secs(60);

/// For each caller, the time until which its allowance is spent.
#[derive(Default)]
pub struct Rates(Mutex<HashMap<String, Instant>>);

impl Rates {
    /// The error is how long to wait.
    pub fn take(&self, caller: &str, per_minute: u32, now: Instant) -> Result<(), Duration> {
        let cost = MINUTE.checked_div(per_minute).ok_or(MINUTE)?;
        let mut spent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let until = spent.get(caller).map_or(now, |until| now.max(*until)) + cost;
        if until > now + MINUTE {
            return Err(until - (now + MINUTE));
        }
        if spent.len() == spent.capacity() {
            spent.retain(|_, until| *until > now);
        }
        spent.insert(caller.to_owned(), until);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_allowance_comes_back_with_time_and_is_each_callers_own() {
        let (rates, now) = (Rates::default(), Instant::now());
        (0..3).for_each(|_| rates.take("a", 3, now).unwrap());
        assert_eq!(rates.take("a", 3, now), Err(Duration::from_secs(20)));
        assert_eq!(rates.take("b", 3, now), Ok(()));
        assert_eq!(rates.take("a", 3, now + Duration::from_secs(20)), Ok(()));
    }
}
