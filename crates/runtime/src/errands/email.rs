//! Questions by email. Each recipient gets a signed link of their own, which stands for them.

use std::collections::BTreeSet;

use super::{News, Question, Setback, Trip, subject};
use crate::{Result, Runtime, id_for};

const PURPOSE: &str = "answer link";
const MOST_RECIPIENTS: usize = 50;

/// What a link stands for.
pub struct Invitation {
    pub question: Question,
    pub recipient: String,
}

/// The addresses in `to`, or with no `to` those in `allowed`. Each is spelled as `allowed` has it.
fn recipients(to: Option<&str>, allowed: &[String]) -> BTreeSet<String> {
    let listed = to.map_or_else(|| allowed.join(" "), str::to_owned);
    let words = listed.split(|c: char| c.is_whitespace() || ",;<>[]()\"".contains(c));
    let spelled = |address: &str| {
        let address = address.to_lowercase();
        allowed.iter().find(|person| person.to_lowercase() == address).cloned().unwrap_or(address)
    };
    words.filter(|word| word.contains('@')).map(spelled).collect()
}

impl Question {
    fn recipients(&self) -> BTreeSet<String> {
        recipients(self.wait.to.as_deref(), &self.wait.allowed)
    }

    fn claim_of(&self, recipient: &str) -> String {
        format!("{} {} {recipient}", self.id, self.opened)
    }
}

impl Runtime {
    /// `None` unless the token is that of a link to someone whom the question is still addressed to.
    pub async fn invitation(&self, token: &str) -> Result<Option<Invitation>> {
        let Some((Ok(id), signature)) = token.split_once('.').map(|(id, signature)| (id.parse(), signature))
        else {
            return Ok(None);
        };
        let Some(question) = self.question(&id).await? else { return Ok(None) };
        for recipient in question.recipients().into_iter().take(MOST_RECIPIENTS) {
            if self.verify(PURPOSE, &question.claim_of(&recipient), signature).await? {
                return Ok(Some(Invitation { question, recipient }));
            }
        }
        Ok(None)
    }
}

impl Trip<'_> {
    /// One recipient's trouble does not keep the question from the others, and none of them is sent it again.
    pub(super) async fn ask_by_email(&mut self, question: &Question, news: &News) -> Result<(), Setback> {
        if !matches!(news, News::Opened | News::Reassigned) || question.closure.is_some() {
            return Ok(());
        }
        let base = self.runtime.0.couriers.public_url.as_deref();
        let base =
            base.ok_or_else(|| Setback::lasting("its links need `server.public_url` in onbook.yaml"))?;
        let recipients = question.recipients();
        if !(1..=MOST_RECIPIENTS).contains(&recipients.len()) {
            return Err(Setback::lasting(format!("`to` must have 1 to {MOST_RECIPIENTS} email addresses")));
        }
        let mut reached: BTreeSet<String> = self.runtime.receipt(question).await?;
        reached.retain(|earlier| recipients.contains(earlier));
        let (mut causes, mut retry_after) = (Vec::new(), None);
        for recipient in &recipients - &reached {
            match self.invite(question, &recipient, base).await {
                Ok(()) => drop(reached.insert(recipient)),
                Err(setback) => {
                    causes.push(format!("for {recipient}, {}", setback.cause));
                    retry_after = retry_after.max(setback.retry_after);
                }
            }
        }
        self.keep(question, &reached)?;
        if causes.is_empty() { Ok(()) } else { Err(Setback { cause: causes.join("; "), retry_after }) }
    }

    async fn invite(&self, question: &Question, recipient: &str, base: &str) -> Result<(), Setback> {
        let Question { id, agent, wait, .. } = question;
        let signature = self.runtime.sign(PURPOSE, &question.claim_of(recipient)).await?;
        let until = wait.deadline.map(|deadline| deadline.strftime(" until %Y-%m-%d %H:%M UTC").to_string());
        let text = format!(
            "{}\n\nYou can answer ({}) here{}:\n{}/links/{id}.{signature}\n\n\
             Opening the link decides nothing. Whoever has it can answer as you, so do not forward this message.",
            wait.text,
            wait.buttons.join(", "),
            until.unwrap_or_default(),
            base.trim().trim_end_matches('/'),
        );
        let (via, key) = (&self.errand.via, format!("{}-{}", self.key(), id_for(recipient)));
        Setback::of(
            self.runtime.tools().notify(via, Some(recipient), &subject(agent, &wait.text), &text, &key).await,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recipients_are_read_however_they_are_listed() {
        let allowed = ["Bo@b.test".to_owned(), "U123".to_owned()];
        for to in ["a@a.test, bo@b.test", "Ana <A@a.test>; BO@b.test;a@a.test", "a@a.test and bo@b.test"] {
            assert_eq!(Vec::from_iter(recipients(Some(to), &allowed)), ["Bo@b.test", "a@a.test"]);
        }
        assert_eq!(Vec::from_iter(recipients(None, &allowed)), ["Bo@b.test"]);
    }
}
