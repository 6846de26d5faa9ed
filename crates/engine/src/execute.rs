//! Running one instruction. Steps that hold have modules of their own.

use jiff::Timestamp;
use onbook_flow::model::Answer;
use onbook_flow::{Effect, Expr, Mark, Op, Pc, Port, Speaker, Status, Value, VarId};

use crate::Trace;
use crate::handlers::Fault;
use crate::judgments::Subject;
use crate::machine::Machine;
use crate::thread::{Hold, Loop, Role, ThreadId};
use crate::trail::Test;
use crate::variables::Origin;

pub fn port_of(holds: bool) -> Port {
    if holds { Port::Yes } else { Port::No }
}

pub fn case_of(cases: &[(Value, Pc)], value: &Value) -> Port {
    cases.iter().position(|(case, _)| case == value).map_or(Port::Else, |index| Port::Case(index as u32))
}

pub fn judged_port(op: &Op, answer: Answer) -> Port {
    match (answer, op) {
        (Answer::Unclear, Op::Judge { unclear: Some(_), .. }) => Port::Unclear,
        _ => port_of(answer == Answer::Yes),
    }
}

impl Machine<'_> {
    pub fn execute(&mut self, id: ThreadId) {
        if let Err(fault) = self.try_execute(id) {
            self.fail(Some(id), fault);
        }
    }

    /// Leaves the instruction by one of its ports. For rules, a success or a yes passes it.
    pub fn leave(&mut self, id: ThreadId, port: Port, to: Pc) {
        let pc = self.pc(id);
        self.trace.push(Trace::Took(pc, port));
        if matches!(port, Port::Next | Port::Yes | Port::Case(_) | Port::Else) {
            self.pass(Mark::Step(pc), Some(id));
        }
        let thread = self.thread_mut(id);
        thread.trail.note_leaving(pc);
        thread.go_to(to);
    }

    pub fn advance(&mut self, id: ThreadId) {
        self.leave(id, Port::Next, self.pc(id).next());
    }

    fn try_execute(&mut self, id: ThreadId) -> Result<(), Fault> {
        if let Some(call) = self.thread_mut(id).resend.take() {
            self.resend(id, call);
            return Ok(());
        }
        let Some(op) = self.op(id) else {
            return match self.thread(id).role {
                Role::Reply(_) => self.carry_on_reply(id),
                _ => self.escalate_to_inbox(id),
            };
        };
        let pc = self.pc(id);
        if !std::mem::replace(&mut self.thread_mut(id).begun, true) {
            self.trace.push(Trace::Ran(pc));
            self.reach(Mark::Step(pc))?;
        }
        match op {
            Op::Ask(ask) => return self.ask(id, ask),
            Op::Confirm(confirm) => {
                self.read_wording(id, &confirm.text)?;
                return self.hold_question(id);
            }
            Op::Consent { .. } => return self.hold_question(id),
            Op::Act(act) => return self.act(id, act),
            Op::Work(work) => return self.work(id, work),
            Op::Call(call) => return self.call_step(id, call),
            Op::AskPerson(ask) => return self.ask_person(id, ask),
            Op::Change { enter, leave, values } => return self.change(id, enter, leave, values),
            Op::Run(actor) => return self.run_actor(id, *actor),
            Op::Transfer(actor) => return self.transfer(id, *actor),
            Op::Handoff { agent, with } => return self.handoff(id, agent, with),
            Op::Escalate { target, digits, .. } => return self.escalate(id, target, digits.as_ref()),
            Op::Say(text) => {
                let text = self.view().word(text, &[])?;
                if self.thread_mut(id).trail.repeats(pc, &text) {
                    self.trace.push(Trace::NotRepeated(pc));
                } else {
                    self.say(text, Speaker::Script);
                }
                self.advance(id);
            }
            Op::Judge { question, no, unclear } => {
                let text = self.view().word(question, &[])?;
                if let Some(answer) = self.judge(self.judgment(Subject::Step(pc), text)) {
                    let port = judged_port(op, answer);
                    let otherwise = unclear.filter(|_| port == Port::Unclear).unwrap_or(*no);
                    self.branch(
                        id,
                        &question.variables(),
                        port,
                        if port == Port::Yes { pc.next() } else { otherwise },
                    );
                }
            }
            Op::If { condition, no } => {
                let holds = condition.expr.holds(&self.view())?;
                self.branch(
                    id,
                    &condition.expr.variables(),
                    port_of(holds),
                    if holds { pc.next() } else { *no },
                );
            }
            Op::Switch { subject, cases, otherwise } => {
                let port = case_of(cases, &subject.expr.eval(&self.view())?);
                let to = if let Port::Case(index) = port { cases[index as usize].1 } else { *otherwise };
                self.branch(id, &subject.expr.variables(), port, to);
            }
            Op::Each { list, .. } => {
                let Value::List(items) = self.read(id, list)? else {
                    return Err(Fault::new("type", "`each` needs a list"));
                };
                let loops = &mut self.thread_mut(id).position.loops;
                // A `goto` may have left an earlier run of this loop unfinished.
                loops.retain(|unfinished| unfinished.each != pc);
                loops.push(Loop { each: pc, items: items.into(), next: 0 });
                self.next_item(id, pc)?;
            }
            Op::NextItem(each) => self.next_item(id, *each)?,
            Op::Set(assignments) => {
                let values = self.read_all(id, assignments)?;
                self.derive_all(id, values)?;
                self.advance(id);
            }
            Op::Instruct(text) => {
                let text = self.read_wording(id, text)?;
                self.session.instructed.retain(|(earlier, _)| *earlier != pc);
                self.session.instructed.push((pc, text));
                self.thread_mut(id).trail.note_instruction(pc);
                self.advance(id);
            }
            Op::Notify { text, via, to } => {
                let (text, to) = (self.read_wording(id, text)?, self.read_optional(id, to.as_ref())?);
                self.notify(via, to, text);
                self.note_write(id);
                self.advance(id);
            }
            Op::Trigger { agent, with, at } => {
                let inputs = self.outgoing_inputs(id, with)?;
                let at = at.as_ref().map(|at| self.read_instant(id, at)).transpose()?;
                let effect = Effect::Trigger { id: self.effect_id(), agent: agent.clone(), inputs, at };
                self.effects.push(effect);
                self.note_write(id);
                self.advance(id);
            }
            Op::Wait(until) => match self.read_instant(id, until)? {
                until if until > self.now => self.park(id, Hold::Until(until)),
                _ => self.advance(id),
            },
            Op::Jump(to) => self.leave(id, Port::Next, *to),
            Op::Gosub(to) => {
                // Coming round to the same edge again takes the place of the visit before, so loops stay flat.
                let returns = &mut self.thread_mut(id).position.returns;
                returns.retain(|earlier| *earlier != pc.next());
                returns.push(pc.next());
                self.leave(id, Port::Next, *to);
            }
            Op::Return => match self.thread_mut(id).position.returns.pop() {
                Some(to) => self.thread_mut(id).go_to(to),
                None => self.finish_thread(id),
            },
            Op::TakeOver(to) => self.take_over(id, *to),
            Op::Done => self.done(id),
            Op::End { text, outcome } => {
                if let Some(text) = self.read_optional(id, text.as_ref())? {
                    self.say(text, Speaker::Script);
                }
                self.close(Status::Ended, outcome.as_deref());
            }
        }
        Ok(())
    }

    fn branch(&mut self, id: ThreadId, reads: &[VarId], port: Port, to: Pc) {
        self.note_uses(id, reads, Some((Test::Step(self.pc(id)), port)));
        self.leave(id, port, to);
    }

    fn next_item(&mut self, id: ThreadId, each: Pc) -> Result<(), Fault> {
        let Op::Each { item, done, .. } = &self.flow[each].op else { return Ok(()) };
        let position = &mut self.thread_mut(id).position;
        position.pc = each;
        let next = position.loops.iter_mut().find(|running| running.each == each).and_then(|running| {
            running.next += 1;
            running.items.get(running.next - 1).cloned()
        });
        match next {
            Some(value) => {
                self.derive(id, *item, value, Origin::Script)?;
                self.advance(id);
            }
            None => {
                position.loops.retain(|finished| finished.each != each);
                self.leave(id, Port::Else, *done);
            }
        }
        Ok(())
    }

    pub fn read_all(
        &mut self,
        id: ThreadId,
        assignments: &[(VarId, Expr)],
    ) -> Result<Vec<(VarId, Value)>, Fault> {
        assignments.iter().map(|(variable, expr)| Ok((*variable, self.read(id, expr)?))).collect()
    }

    pub fn derive_all(&mut self, id: ThreadId, values: Vec<(VarId, Value)>) -> Result<(), Fault> {
        values.into_iter().try_for_each(|(variable, value)| self.derive(id, variable, value, Origin::Script))
    }

    /// The moment that a duration from now, a date or a datetime stands for.
    fn read_instant(&mut self, id: ThreadId, expr: &Expr) -> Result<Timestamp, Fault> {
        let instant = match self.read(id, expr)? {
            Value::Duration(duration) => self.now.checked_add(duration).ok(),
            other => match other.fit(&onbook_flow::Type::DateTime, self.zoned().time_zone()) {
                Ok(Value::DateTime(instant)) => Some(instant),
                _ => None,
            },
        };
        instant.ok_or_else(|| Fault::new("type", "it is not a duration, a date or a datetime"))
    }

    pub fn notify(&mut self, via: &str, to: Option<String>, text: String) {
        let id = self.effect_id();
        self.effects.push(Effect::Notify { id, via: via.to_owned(), to, text });
    }
}
