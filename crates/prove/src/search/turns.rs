//! What can open a turn: the start, the user's words, a click, an event or the passing of time.

use std::collections::BTreeMap;
use std::rc::Rc;

use jiff::SignedDuration;
use onbook_engine::Inspector;
use onbook_flow::model::{Answer, Understanding};
use onbook_flow::{
    AskMode, Channel, Expr, Handler, JsonObject, Op, Pc, Source, Start, Template, Trigger, UserIntent, Value,
    VarId, WaitKind, WatcherId,
};

use super::samples::combinations;
use super::world::{START, Speech};
use super::{Aim, Choice, Explorer, Move, World};
use crate::steps;

/// The oddity of what is tried only when nothing else leads there.
pub const LAST_RESORT: u32 = 30;
/// Variables that the user may correct or volunteer at one point: those nearest the question.
const CORRECTED: usize = 6;

fn saying(text: &str) -> Speech {
    Speech { text: text.to_owned(), ..Speech::default() }
}

fn meaning(text: &str, intent: UserIntent) -> Speech {
    Speech { understanding: Understanding { intent, ..Understanding::default() }, ..saying(text) }
}

/// Stands for whatever a user says that makes this true.
fn gist(text: &Template) -> String {
    let Ok(text) = text.render(|_, _| Ok::<_, std::convert::Infallible>("…".to_owned()));
    format!("({})", text.trim())
}

/// The choices for one turn, as they are gathered.
struct Menu<'a> {
    explorer: &'a Explorer<'a>,
    session: &'a Inspector<'a>,
    /// The judgments that every message is put to.
    standing: Vec<String>,
    choices: Vec<Choice>,
    /// It also has what seldom matters.
    is_wide: bool,
}

impl Explorer<'_> {
    pub(super) fn starts(&self) -> Vec<Choice> {
        let (flow, stock, mut world) = (self.flow, self.stock(), World::new());
        let session = world.inspect(flow);
        let given = |id: VarId| {
            let (variable, is_watched) = (&flow[id], stock.watched[id.index()]);
            let valid = self.values(id).iter().filter(|value| session.accepts(id, value));
            let given = valid.map(|value| Some((variable.name.clone(), value.to_json())));
            let default = variable.default.as_ref().map(|_| None);
            let is_bound = !steps::bounds(flow, id).is_empty();
            default
                .into_iter()
                .chain(given)
                .take(if is_watched || is_bound { usize::MAX } else { 1 })
                .collect::<Vec<_>>()
        };
        let ids = (0..flow.variables.len()).map(VarId::new).filter(|id| flow[*id].from == Source::Input);
        let inputs: Vec<JsonObject> = combinations(&ids.map(given).collect::<Vec<_>>())
            .into_iter()
            .map(|row| row.into_iter().flatten().collect())
            .collect();
        let values = |(label, values): (&String, &Vec<String>)| {
            [None]
                .into_iter()
                .chain(values.iter().map(|value| Some((label.clone(), value.clone()))))
                .collect::<Vec<_>>()
        };
        let labels = combinations(&flow.attribution.iter().map(values).collect::<Vec<_>>());
        let reads_channel = self.ground.logic.readers[self.ground.logic.channel] > 0;
        let mut settings =
            vec![(Channel::Chat, 0, 0), (Channel::Task, 0, if reads_channel { 3 } else { LAST_RESORT })];
        if reads_channel || !steps::handlers(flow, None, Handler::Silence).is_empty() {
            settings.push((Channel::Phone, 0, 3));
        }
        let reads_clock_alone =
            self.ground.logic.terms.iter().any(|term| term.reads_clock && term.variables.is_empty());
        // An afternoon, a night, an early morning, both days of the weekend, and later in the year.
        let hours = [6, 13, 19, 5 * 24 + 3, 6 * 24 + 3, 290 * 24].into_iter().filter(|_| reads_clock_alone);
        settings.extend(hours.map(|hours| (Channel::Chat, hours, 3)));

        let mut starts = Vec::new();
        for (channel, hours, oddity) in settings {
            for (inputs, labels) in
                inputs.iter().enumerate().flat_map(|inputs| labels.iter().map(move |labels| (inputs, labels)))
            {
                let attribution: BTreeMap<String, String> = labels.iter().flatten().cloned().collect();
                let is_plain = oddity == 0 && attribution.len() < 2 && !flow.attribution.is_empty();
                let aim = is_plain.then(|| Aim::Labels(labels.iter().flatten().next().cloned()));
                let oddity = oddity + u32::from(inputs.0 > 0) + attribution.len() as u32;
                let start = Start {
                    version: flow.name.clone(),
                    channel,
                    inputs: inputs.1.clone(),
                    attribution,
                    ..Start::default()
                };
                let now = START.checked_add(SignedDuration::from_hours(hours)).unwrap_or(START);
                starts.push(Choice { next: Move::Start(Box::new(start), now), oddity, aim });
            }
        }
        starts
    }

    pub(super) fn turns(&self, world: &mut World, is_wide: bool) -> Vec<Choice> {
        let (now, waits) = (world.now, world.waits.clone());
        let session = world.inspect(self.flow);
        let mut menu =
            Menu { explorer: self, session: &session, standing: Vec::new(), choices: Vec::new(), is_wide };
        if session.session().channel() != Channel::Task {
            menu.speeches();
        }
        for (id, pc) in session.waits() {
            let Some(index) = waits.iter().position(|(wait, _)| wait.id == id) else { continue };
            let (wait, clicks) = &waits[index];
            let by = wait
                .allowed
                .iter()
                .cycle()
                .nth(*clicks)
                .cloned()
                .unwrap_or_else(|| format!("reviewer{}", clicks + 1));
            let click = |choice: &str, by: &str| Move::Click {
                wait: index,
                choice: choice.to_owned(),
                by: by.to_owned(),
            };
            for (oddity, button) in (0..).zip(&wait.buttons) {
                let aim = (wait.kind == WaitKind::Question).then(|| Aim::Button(pc, button.clone()));
                menu.choices.push(Choice {
                    aim,
                    ..click(button, &by).at(oddity.min(1) + u32::from(wait.kind != WaitKind::Question))
                });
            }
            if let (false, Some(button)) = (wait.allowed.is_empty(), wait.buttons.first()) {
                menu.choices.push(click(button, "someone_else").at(3).aimed(Aim::Stranger(pc)));
            }
        }
        if let Some(deadline) = session.session().deadline() {
            let left = deadline.duration_since(now);
            let is_waiting = session.floor().is_none()
                && session.positions().any(|pc| matches!(self.flow[pc].op, Op::Wait(_)));
            let seconds = left.as_secs() + i64::from(left.subsec_nanos() > 0);
            menu.choices.push(Move::Advance(SignedDuration::from_secs(seconds.max(1))).at(if is_waiting {
                0
            } else {
                3
            }));
        }
        if self.stock().reads_clock {
            menu.choices.push(Move::Advance(SignedDuration::from_hours(24 * 8 + 11)).at(8));
        }
        menu.events();
        menu.choices
    }
}

impl Menu<'_> {
    fn say(&mut self, speech: Speech, oddity: u32, aim: Option<Aim>) {
        let speech = Speech { settled: self.standing.clone(), ..speech };
        self.choices.push(Choice { next: Move::Say(Rc::new(speech)), oddity, aim });
    }

    fn has_handler(&self, handler: Handler) -> bool {
        !steps::handlers(self.explorer.flow, self.session.actor(), handler).is_empty()
    }

    fn speeches(&mut self) {
        let flow = self.explorer.flow;
        let judged = self.judged();
        self.standing = judged.iter().flat_map(|(answers, _)| answers.keys().cloned()).collect();
        self.standing.sort();
        self.standing.dedup();
        let floor = self.session.floor();
        let asked = self.answer(floor);
        // What is not an answer is an aside, so that it costs no try.
        let is_asking = floor.is_some_and(|(pc, _)| !matches!(flow[pc].op, Op::Work(_)));
        let intent = if is_asking { UserIntent::Aside } else { UserIntent::Answer };
        let plain = self.choices.first().cloned();
        for (answers, text) in judged {
            let oddity =
                1 + u32::from(is_asking) + u32::from(answers.values().all(|answer| *answer != Answer::Yes));
            let understanding = Understanding { answers, intent: intent.clone(), ..Understanding::default() };
            self.say(Speech { understanding, ..saying(&text) }, oddity, None);
        }
        for actor in self.session.routes().collect::<Vec<_>>() {
            let understanding =
                Understanding { routes: vec![flow[actor].id.clone()], ..Understanding::default() };
            let text = gist(&Template::literal(flow[actor].when.clone().unwrap_or_default()));
            self.say(
                Speech { understanding, ..saying(&text) },
                if floor.is_some() { 3 } else { 1 },
                Some(Aim::Route(actor)),
            );
        }
        for intent in &flow.intents {
            self.say(
                meaning(&gist(&Template::literal(&intent.when)), UserIntent::Authored(intent.id.clone())),
                3,
                None,
            );
        }
        if self.is_wide || self.has_handler(Handler::Human) {
            self.say(meaning("I'd like to talk to a person.", UserIntent::Human), 3, None);
        }
        if self.has_handler(Handler::Cancel)
            || self.has_handler(Handler::Ended)
            || !flow.actors[0].id.is_empty()
        {
            self.say(meaning("Never mind.", UserIntent::Cancel), 3, None);
        }
        if is_asking
            && (!self.standing.is_empty()
                || !flow.free_tools.is_empty()
                || flow.actors.iter().any(|actor| !actor.tools.is_empty()))
        {
            self.say(meaning("Before that, I have a question.", UserIntent::Aside), 4, None);
        }
        self.corrections(asked);
        // An outage holds a judgment or an `act` open for the user, and three in a row are a failure.
        let stalls =
            flow.code.iter().any(|instruction| matches!(instruction.op, Op::Judge { .. } | Op::Act(_)));
        if let Some(Choice { next: Move::Say(speech), .. }) =
            plain.filter(|_| stalls || self.is_wide || self.has_handler(Handler::Failed))
        {
            self.say(Speech { outage: true, ..Rc::unwrap_or_clone(speech) }, 6, None);
        }
    }

    /// Each way that the standing judgments may come out, with words for it.
    fn judged(&self) -> Vec<(BTreeMap<String, Answer>, String)> {
        let flow = self.explorer.flow;
        let statement = |id: WatcherId| {
            if let Trigger::Evaluate(text) = &flow[id].trigger {
                Some((flow[id].id.clone(), text))
            } else {
                None
            }
        };
        let mut sets: Vec<Vec<(String, &Template)>> = Vec::new();
        for id in self.session.watchers() {
            match &flow[id].trigger {
                Trigger::Group(members) => sets.push(members.iter().copied().filter_map(statement).collect()),
                _ => sets.push(Vec::from_iter(statement(id))),
            }
        }
        let all: Vec<_> = self.session.watchers().filter_map(statement).collect();
        sets.extend((all.len() > 1).then_some(all));
        let done = self
            .session
            .actor()
            .and_then(|actor| Some((flow[actor].id.clone(), flow[actor].done_when.as_ref()?)));
        let starts = flow
            .starts_when
            .as_ref()
            .filter(|_| self.session.is_dormant())
            .map(|text| ("starts_when".to_owned(), text));
        sets.extend(done.into_iter().chain(starts).map(|judgment| vec![judgment]));
        sets.retain(|set| !set.is_empty());
        sets.sort_by_key(Vec::len);
        let outcome = |set: &[(String, &Template)], answer| {
            let not = if answer == Answer::Yes { "" } else { "Not so: " };
            let words: Vec<String> =
                set.iter().map(|(_, text)| gist(text).replacen('(', &format!("({not}"), 1)).collect();
            (set.iter().map(|(id, _)| (id.clone(), answer)).collect(), words.join(" "))
        };
        sets.iter().flat_map(|set| [outcome(set, Answer::Yes), outcome(set, Answer::No)]).collect()
    }

    /// The replies to whatever has the floor. Gives the variable that is asked for.
    fn answer(&mut self, floor: Option<(Pc, bool)>) -> Option<VarId> {
        let flow = self.explorer.flow;
        let Some((pc, wants_yes)) = floor else {
            self.say(saying("Hello."), 1, None);
            return None;
        };
        let op = &flow[pc].op;
        let can_fail = op.exits(pc).len() > 1 || self.has_handler(Handler::Failed);
        let asked = match op {
            Op::Ask(ask) => {
                let finish = if let AskMode::Keypad { finish } = ask.mode { Some(finish) } else { None };
                self.give(ask.into, finish, 0);
                if ask.optional {
                    self.say(meaning("I'd rather not say.", UserIntent::Decline), 2, Some(Aim::Skips(pc)));
                }
                Some(ask.into)
            }
            Op::Work(work) => {
                let is_missing = |id: &&VarId| {
                    flow[**id].from == Source::User && self.session.session().value(**id).is_none()
                };
                let missing = work.collect.iter().find(is_missing).copied();
                missing.into_iter().for_each(|id| self.give(id, None, 0));
                self.say(saying("Please go on."), if missing.is_some() { 4 } else { 0 }, None);
                return missing;
            }
            _ if wants_yes => {
                self.say(saying(flow.wording.yes.first().map_or("yes", String::as_str)), 0, None);
                self.say(
                    saying(flow.wording.no.first().map_or("no", String::as_str)),
                    1,
                    Some(Aim::Refuses(pc)),
                );
                None
            }
            _ => None,
        };
        if can_fail && !matches!(op, Op::Consent { .. }) {
            self.say(saying("Hmm, let me think."), 2, None);
        }
        asked
    }

    /// The valid values of a variable, and then the others.
    fn values(&self, id: VarId) -> (Vec<Value>, Vec<Value>) {
        match &self.explorer.flow[id].options {
            Some(options) if let Some(Value::List(items)) = self.session.evaluate(&options.list) => {
                let answer = |item| if options.several { Value::List(vec![item]) } else { item };
                items.into_iter().map(answer).collect()
            }
            _ => self.explorer.values(id).to_vec(),
        }
        .into_iter()
        .partition(|value| self.session.accepts(id, value))
    }

    fn giving(&self, id: VarId, value: &Value, text: impl FnOnce(&str) -> String) -> Speech {
        let words = self.session.words(id, value);
        let speech = saying(&text(&words));
        let values = BTreeMap::from([(self.explorer.flow[id].name.clone(), words)]);
        Speech { understanding: Understanding { values, ..Understanding::default() }, ..speech }
    }

    fn give(&mut self, id: VarId, finish: Option<char>, oddity: u32) {
        let (valid, invalid) = self.values(id);
        let speech = |menu: &Self, value| Speech {
            keyed: finish.is_some(),
            ..menu.giving(id, value, |words| words.chars().chain(finish).collect())
        };
        // Asked again, it may be given anew.
        let tried = if self.explorer.stock().watched[id.index()] {
            usize::MAX
        } else {
            1 + usize::from(self.session.session().value(id).is_some())
        };
        for (index, value) in valid.iter().take(tried).enumerate() {
            self.say(speech(self, value), oddity + u32::from(index > 0), None);
        }
        // The one nearest the bound on each side.
        let (below, above): (Vec<_>, Vec<_>) =
            invalid.iter().partition(|value| valid.first().is_some_and(|valid| *value < valid));
        for value in below.into_iter().max().into_iter().chain(above.into_iter().min()) {
            self.say(speech(self, value), oddity + 2, Some(Aim::Invalid(id, self.session.words(id, value))));
        }
    }

    fn corrections(&mut self, asked: Option<VarId>) {
        let (flow, stock, session) = (self.explorer.flow, self.explorer.stock(), self.session);
        let is_open = |id: &VarId| {
            let is_set = session.session().value(*id).is_some();
            let matters =
                (self.is_wide && !is_set) || stock.watched[id.index()] || (is_set && session.is_used(*id));
            flow[*id].from == Source::User && !flow[*id].secret && Some(*id) != asked && matters
        };
        let mut open: Vec<VarId> = (0..flow.variables.len()).map(VarId::new).filter(is_open).collect();
        let latest = asked
            .or(open.iter().copied().rfind(|id| session.session().value(*id).is_some()))
            .unwrap_or_default();
        open.sort_by_key(|id| id.0.abs_diff(latest.0));
        for id in open.into_iter().take(CORRECTED) {
            let (current, name) = (session.session().value(id), flow[id].name.replace('_', " "));
            let opening = if current.is_some() { "Actually, the" } else { "The" };
            let tried = if stock.watched[id.index()] { 8 } else { 1 };
            for value in self.values(id).0.iter().filter(|value| Some(*value) != current).take(tried) {
                self.say(self.giving(id, value, |words| format!("{opening} {name} is {words}")), 4, None);
            }
        }
    }

    fn events(&mut self) {
        let (flow, ground) = (self.explorer.flow, self.explorer.ground);
        let handlers =
            self.session.actor().map(|actor| &flow[actor].handlers).into_iter().chain([&flow.handlers]);
        let watched = self
            .session
            .watchers()
            .filter_map(|id| if let Trigger::Event(name) = &flow[id].trigger { Some(name) } else { None });
        let mut names: Vec<&String> =
            handlers.flat_map(|handlers| handlers.events.keys()).chain(watched).collect();
        names.sort();
        names.dedup();
        let is_left_to_events =
            |id: &VarId| flow[*id].from == Source::Flow && *id != flow.error && !ground.written[id.index()];
        let ids =
            (0..flow.variables.len()).map(VarId::new).filter(|id| !names.is_empty() && is_left_to_events(id));
        let mut payloads = vec![JsonObject::new()];
        for id in ids.filter(|id| {
            self.explorer.stock().watched[id.index()] && self.session.evaluate(&Expr::Variable(*id)).is_some()
        }) {
            payloads.extend(
                self.values(id)
                    .0
                    .iter()
                    .map(|value| JsonObject::from_iter([(flow[id].name.clone(), value.to_json())])),
            );
        }
        for (name, values) in
            names.into_iter().flat_map(|name| payloads.iter().map(move |values| (name, values)))
        {
            self.choices.push(Move::Event(name.clone(), values.clone()).at(3 + values.len() as u32));
        }
    }
}
