//! A datetime that the user gives, or changes, one half at a time: "tomorrow", and then "3 pm".

use onbook_flow::{Reading, Type, Value, VarId};
use onbook_words::Setting;

use crate::machine::Machine;

impl Machine<'_> {
    /// Reads a day or a time alone, and completes it from the half that is known. The error is a half that has
    /// nothing to go with yet.
    pub fn read_half(
        &mut self,
        variable: VarId,
        parser: impl Fn(&Type, Setting) -> Reading,
    ) -> Result<Reading, Value> {
        let (day, time) = (self.parse_as(&Type::Date, &parser), self.parse_as(&Type::Time, &parser));
        let half = match (day, time) {
            (half, Reading::Nothing | Reading::Invalid) | (Reading::Nothing | Reading::Invalid, half) => half,
            _ => Reading::Nothing,
        };
        let zone = self.zoned().time_zone();
        let floor = self.session.floor().filter(|thread| self.asked_variable(thread) == Some(variable));
        // A question that asks for the value afresh does not build on the one before.
        let old = self
            .session
            .value(variable)
            .filter(|_| floor.is_none_or(|thread| thread.ask(self.flow).is_none()));
        let known = floor.and_then(|thread| thread.question()?.half.as_ref()).or(old);
        let join = |given: &Value| {
            let local = match (given, known?) {
                (Value::Date(day), Value::Time(time)) | (Value::Time(time), Value::Date(day)) => {
                    day.to_datetime(*time)
                }
                (Value::Date(day), Value::DateTime(old)) => day.to_datetime(zone.to_datetime(*old).time()),
                (Value::Time(time), Value::DateTime(old)) => zone.to_datetime(*old).date().to_datetime(*time),
                _ => return None,
            };
            zone.to_timestamp(local).ok().map(Value::DateTime)
        };
        let join_all = |halves: &[Value]| halves.iter().map(join).collect::<Option<Vec<Value>>>();
        match half {
            Reading::One(half) => join(&half).map(Reading::One).ok_or(half),
            Reading::Nearest(halves) => {
                join_all(&halves).map(Reading::Nearest).ok_or_else(|| halves[0].clone())
            }
            Reading::Ambiguous(halves) => Ok(join_all(&halves).map_or(Reading::Nothing, Reading::Ambiguous)),
            Reading::Nothing | Reading::Invalid => Ok(Reading::Nothing),
        }
    }
}
