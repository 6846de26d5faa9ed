//! Entering and leaving places.

use onbook_flow::{Expr, Mark, PlaceId, Value, VarId};

use crate::Trace;
use crate::handlers::Fault;
use crate::machine::Machine;
use crate::thread::{Role, ThreadId};
use crate::variables::Origin;

impl Machine<'_> {
    pub fn change(
        &mut self,
        id: ThreadId,
        enter: &[PlaceId],
        leave: &[PlaceId],
        values: &[(VarId, Expr)],
    ) -> Result<(), Fault> {
        let flow = self.flow;
        let values = self.read_all(id, values)?;
        let is_on = |place: &PlaceId| self.session.places.contains(place);
        let entering: Vec<PlaceId> =
            enter.iter().copied().filter(|place| !is_on(place) || leave.contains(place)).collect();
        let gives_way = |on: PlaceId| {
            entering.iter().any(|new| flow[*new].actor == flow[on].actor && flow[*new].lane == flow[on].lane)
        };
        let leaving: Vec<PlaceId> =
            self.session.places.iter().copied().filter(|on| leave.contains(on) || gives_way(*on)).collect();
        entering.iter().try_for_each(|place| self.reach(Mark::Place(*place)))?;

        leaving.iter().for_each(|place| self.leave_place(*place, Some(id)));
        self.derive_all(id, values)?;
        self.advance(id);
        if entering.is_empty() && leaving.is_empty() {
            return Ok(());
        }
        self.leave_trail(id);
        for place in &entering {
            self.trace.push(Trace::Entered(*place));
            self.session.places.push(*place);
            if flow[*place].listed {
                self.pass(Mark::Place(*place), None);
                // The script now rests on the state, whatever it said on the way there.
                self.session.turn.owes_reply |= self.session.turn.user_spoke;
            }
        }
        let role = if self.thread(id).role == Role::Script { Role::Script } else { Role::Reaction };
        for place in entering.iter().rev() {
            if let Some(entry) = flow[*place].entry {
                self.spawn(role, entry).place = Some(*place);
            }
        }
        self.refresh_watches();
        Ok(())
    }

    /// Cancels what the place owns, except the thread that is making the move.
    pub fn leave_place(&mut self, place: PlaceId, mover: Option<ThreadId>) {
        self.trace.push(Trace::Left(place));
        self.session.places.retain(|on| *on != place);
        if let Some(id) = mover {
            self.thread_mut(id).place.take_if(|owner| *owner == place);
        }
        self.cancel_threads(|thread| thread.place == Some(place));
        for watch in self.session.watches.values_mut().filter(|watch| watch.place == Some(place)) {
            watch.place = None;
        }
        if let Some(value) = self.flow[place].value {
            self.assign(value, Value::Null, Origin::Script);
        }
    }
}
