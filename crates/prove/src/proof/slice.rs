//! The few things that one analysis keeps track of, and how reading, writing and correcting them changes a store.
//!
//! A correction either takes its thread back to the first use of the value, or must make every earlier test come
//! out the same. Both are as if the user had given the new value from the start, so what tests have shown about a
//! value survives corrections. Each variable's *standing* says when that argument does not apply.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use onbook_flow::{Expr, Mark, Op, Pc, PlaceId, RuleId, Source, Type, Value, VarId};
use rust_decimal::Decimal;

use super::Ground;
use super::formula::{Assigned, Atom, Formula, Known, Relation, TermId, field, is_path};
use super::store::{Cell, Class, LOOPS, MET, MISSING, NULL, PASSED, Store, Stores, UNMET};
use crate::steps;

/// The cell of the first term.
const FIRST: usize = LOOPS.end;
/// Terms that one slice takes on for the sake of its conditions.
const TERMS: usize = 48;
/// A counter is followed value by value over at most this range.
const COUNTED: i64 = 20;

/// All that is known of it comes from tests that a correction has to pass again.
const FIRM: u64 = 1;
/// Likewise, and the running steps have tested it.
const TESTED: u64 = 2;
/// The running steps have tested it together with something that may have changed since.
const FRAIL: u64 = 4;
/// The running steps have used it, so a correction takes them back.
const USED: u64 = 8;
/// It is too late to correct it.
const SETTLED: u64 = 16;
/// A correction can make it anything.
const LOOSE: u64 = 32;

/// The terms of a slice, each with the constants that split its values into classes.
#[derive(Clone, Default)]
pub struct Wanted(Vec<(TermId, Vec<Value>)>);

impl Wanted {
    pub fn is_full(&self) -> bool {
        self.0.len() >= TERMS
    }

    pub fn touches(&self, formula: &Formula) -> bool {
        formula.atoms().iter().any(|atom| self.0.iter().any(|(term, _)| *term == atom.term))
    }

    pub fn term(&mut self, term: TermId, constants: &[Value]) {
        let index = self.0.iter().position(|(known, _)| *known == term).unwrap_or_else(|| {
            self.0.push((term, Vec::new()));
            self.0.len() - 1
        });
        for constant in constants.iter().filter(|constant| !constant.is_null()) {
            if !self.0[index].1.contains(constant) {
                self.0[index].1.push(constant.clone());
            }
        }
    }

    pub fn formula(&mut self, formula: &Formula) {
        for Atom { term, relation, .. } in formula.atoms() {
            match relation {
                Relation::Is(value) => self.term(*term, std::slice::from_ref(value)),
                Relation::Above(bound) | Relation::Below(bound) => self.term(*term, &[Value::Number(*bound)]),
                Relation::Holds => self.term(*term, &[Value::Bool(false), Value::Bool(true)]),
            }
        }
    }

    /// Adds what these terms get their values from.
    fn close(&mut self, ground: &Ground) {
        let (flow, logic) = (ground.flow, &ground.logic);
        let mut index = 0;
        while let Some((term, constants)) = self.0.get(index).cloned() {
            index += 1;
            for id in &logic.terms[term].variables {
                self.term(logic.values[id.index()], &[]);
            }
            let Expr::Variable(id) = logic.terms[term].expr else { continue };
            logic.valid[id.index()].iter().for_each(|valid| self.formula(valid));
            for (pc, op) in steps::addresses(flow).filter(|_| ground.written[id.index()]) {
                let (Op::Set(values) | Op::Change { values, .. }) = op else { continue };
                for ((_, expr), how) in
                    values.iter().zip(&logic.assigned[pc.index()]).filter(|((to, _), _)| *to == id)
                {
                    if self.0.len() < 2 * TERMS {
                        how.formula.iter().for_each(|formula| self.formula(formula));
                        how.copy.iter().for_each(|copy| self.term(*copy, &constants));
                    }
                    if expr.variables() == [id] {
                        let is_reached = |step: &Value| constants.iter().any(|bound| step <= bound);
                        let steps = (0..COUNTED).map(|step| Value::Number(Decimal::from(step)));
                        self.term(term, &steps.filter(is_reached).collect::<Vec<_>>());
                    }
                }
            }
        }
    }
}

struct Tracked {
    /// The cell of its own value.
    value: usize,
    /// The cells that read it.
    cells: Vec<usize>,
    /// For a variable that the user supplies, the cell of its standing.
    standing: Option<usize>,
    /// The classes of `cells` for any value but `null`, and for a valid one.
    set: Vec<u64>,
    valid: Vec<u64>,
    /// A change voids the rule's `after`.
    shown: bool,
}

pub struct Slice<'g> {
    pub ground: &'g Ground<'g>,
    pub rule: Option<RuleId>,
    /// Other rules whose `only_if` ends the paths that it refuses.
    pub heeded: Vec<RuleId>,
    /// What is taken never to be let through.
    pub barred: Vec<Mark>,
    cells: Vec<Cell>,
    by_term: BTreeMap<TermId, usize>,
    variables: BTreeMap<VarId, Tracked>,
    /// The places that it reads, itself or their values, each with the cells that read whether it is on.
    pub places: BTreeMap<PlaceId, Vec<usize>>,
    width: usize,
}

/// How a condition may come out.
#[derive(Default)]
pub struct Split {
    pub yes: Vec<Store>,
    pub no: Vec<Store>,
    pub errs: bool,
}

fn restand(mask: &mut u64, changes: &[(u64, u64)]) {
    let before = *mask;
    *mask &= !changes.iter().fold(0, |all, (from, _)| all | from);
    *mask |= changes.iter().filter(|(from, _)| before & from != 0).fold(0, |all, (_, to)| all | to);
}

impl<'g> Slice<'g> {
    pub fn new(ground: &'g Ground<'g>, rule: Option<RuleId>, mut wanted: Wanted) -> Self {
        let (flow, logic) = (ground.flow, &ground.logic);
        let shown = match rule.and_then(|rule| flow[rule].after) {
            Some(Mark::Step(pc)) => steps::shown(&flow[pc].op),
            _ => Vec::new(),
        };
        wanted.term(logic.channel, &[]);
        shown.iter().for_each(|id| wanted.term(logic.values[id.index()], &[]));
        wanted.close(ground);
        let cells: Vec<Cell> =
            wanted.0.iter().map(|(id, constants)| Cell::new(*id, &logic.terms[*id], constants)).collect();
        let by_term: BTreeMap<_, _> =
            cells.iter().zip(FIRST..).map(|(cell, index)| (cell.term, index)).collect();
        let (mut variables, mut places) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
        let mut width = FIRST + cells.len();
        for (cell, index) in cells.iter().zip(FIRST..) {
            let term = &logic.terms[cell.term];
            term.places.iter().for_each(|place| places.entry(*place).or_default().push(index));
            for id in &term.variables {
                let tracked = variables.entry(*id).or_insert_with(|| {
                    let standing = (flow[*id].from == Source::User).then_some(width);
                    width += usize::from(standing.is_some());
                    let (value, shown) = (by_term[&logic.values[id.index()]], shown.contains(id));
                    Tracked { value, cells: Vec::new(), standing, set: Vec::new(), valid: Vec::new(), shown }
                });
                tracked.cells.push(index);
                tracked.set.push(cell.all() & !absent(ground, &term.expr));
            }
        }
        for (index, place) in flow.places.iter().enumerate() {
            if place.value.is_some_and(|id| variables.contains_key(&id)) {
                places.entry(PlaceId::new(index)).or_default();
            }
        }
        let mut slice = Self {
            ground,
            rule,
            heeded: Vec::new(),
            barred: Vec::new(),
            cells,
            by_term,
            variables,
            places,
            width,
        };
        for id in slice.tracked().collect::<Vec<_>>() {
            let (tracked, mut any) = (&slice.variables[&id], slice.anything());
            tracked.cells.iter().zip(&tracked.set).for_each(|(cell, set)| any.0[*cell] = *set);
            let split = logic.valid[id.index()].as_ref().map(|valid| slice.split(valid, &any));
            // An input is refused only when its `valid` is false.
            if let Some(split) = split.filter(|split| !split.errs || flow[id].from != Source::Input) {
                any = slice.nothing();
                split.yes.iter().for_each(|store| any.add(store));
            }
            let valid = tracked.cells.iter().map(|cell| any.0[*cell]).collect();
            slice.variables.entry(id).and_modify(|tracked| tracked.valid = valid);
        }
        slice
    }

    pub fn tracked(&self) -> impl Iterator<Item = VarId> {
        self.variables.keys().copied()
    }

    pub fn tracks(&self, id: VarId) -> bool {
        self.variables.contains_key(&id)
    }

    fn cell(&self, index: usize) -> &Cell {
        &self.cells[index - FIRST]
    }

    pub fn nothing(&self) -> Store {
        Store(vec![0; self.width])
    }

    fn anything(&self) -> Store {
        let mut store = Store(vec![FIRM; self.width]);
        for (cell, index) in self.cells.iter().zip(FIRST..) {
            let is_sure = matches!(
                self.ground.logic.terms[cell.term].expr,
                Expr::Channel | Expr::Attribution(_) | Expr::PlaceOn(_)
            );
            store.0[index] = cell.all() & if is_sure { !(NULL | MISSING) } else { u64::MAX };
        }
        store
    }

    /// As a session starts.
    pub fn initial(&self) -> Store {
        let mut store = self.anything();
        store.0[PASSED] = MET | UNMET;
        self.places.keys().for_each(|place| self.switch(&mut store, *place, false));
        for id in self.tracked() {
            self.reset(&mut store, id);
            if self.ground.flow[id].from == Source::Input {
                let default = self.ground.flow[id].default.as_ref().map(|_| store.clone());
                self.answer(&mut store, id);
                default.iter().for_each(|default| store.add(default));
            }
        }
        store
    }

    pub fn split(&self, formula: &Formula, store: &Store) -> Split {
        match formula {
            Formula::Constant(true) => Split { yes: vec![store.clone()], ..Split::default() },
            Formula::Constant(false) => Split { no: vec![store.clone()], ..Split::default() },
            Formula::Not(inner) => {
                let Split { yes, no, errs } = self.split(inner, store);
                Split { yes: no, no: yes, errs }
            }
            Formula::And(left, right) => {
                let Split { yes: first, mut no, mut errs } = self.split(left, store);
                let mut yes = Vec::new();
                for second in first.iter().map(|store| self.split(right, store)) {
                    yes.extend(second.yes);
                    no.extend(second.no);
                    errs |= second.errs;
                }
                Split { yes: Stores::merged(yes), no: Stores::merged(no), errs }
            }
            Formula::Atom(atom) if let Some(cell) = self.by_term.get(&atom.term) => {
                let sides = self.cell(*cell).sides(atom);
                let side = |mask| Vec::from_iter(self.narrowed(store, *cell, mask));
                Split { yes: side(sides.yes), no: side(sides.no), errs: store.0[*cell] & sides.error != 0 }
            }
            Formula::Atom(_) | Formula::Unknown => {
                Split { yes: vec![store.clone()], no: vec![store.clone()], errs: true }
            }
        }
    }

    /// A member that can be read belongs to a variable that is set, and the other way round for a required one.
    fn narrowed(&self, store: &Store, cell: usize, mask: u64) -> Option<Store> {
        let store = store.narrowed(cell, mask)?;
        let term = &self.ground.logic.terms[self.cell(cell).term];
        let absent = if matches!(term.expr, Expr::Variable(_)) { NULL } else { MISSING };
        match term.variables[..] {
            [id] if is_path(&term.expr) && store.0[cell] & absent == 0 => self.when_set(&store, id),
            _ => Some(store),
        }
    }

    pub fn when_set(&self, store: &Store, id: VarId) -> Option<Store> {
        let mut store = store.clone();
        for (cell, set) in
            self.variables.get(&id).iter().flat_map(|tracked| tracked.cells.iter().zip(&tracked.set))
        {
            store.0[*cell] &= set;
        }
        store.0.iter().all(|mask| *mask != 0).then_some(store)
    }

    pub fn when_unset(&self, store: &Store, id: VarId) -> Option<Store> {
        self.variables
            .get(&id)
            .map_or_else(|| Some(store.clone()), |tracked| store.narrowed(tracked.value, NULL))
    }

    /// Where the term has this value, or any other.
    pub fn when(&self, store: &Store, term: TermId, value: &Value, is_so: bool) -> Option<Store> {
        let Some(cell) = self.by_term.get(&term) else { return Some(store.clone()) };
        let class = self.cell(*cell).class_of(value);
        store.narrowed(*cell, if is_so { class } else { !class })
    }

    pub fn when_on(&self, store: &Store, place: PlaceId, on: bool) -> Option<Store> {
        self.when(store, self.ground.logic.on[place.index()], &Value::Bool(on), true)
    }

    pub fn switch(&self, store: &mut Store, place: PlaceId, on: bool) {
        for index in self.places.get(&place).into_iter().flatten() {
            let cell = self.cell(*index);
            let is_itself = cell.term == self.ground.logic.on[place.index()];
            store.0[*index] = if is_itself { cell.class_of(&Value::Bool(on)) } else { cell.all() };
        }
    }

    /// Gives each cell that reads the variable new classes, from its place among them and its term.
    fn write(&self, store: &mut Store, id: VarId, classes: impl Fn(&Tracked, usize, &Cell) -> u64) {
        let Some(tracked) = self.variables.get(&id) else { return };
        for (position, index) in tracked.cells.iter().enumerate() {
            store.0[*index] = classes(tracked, position, self.cell(*index));
        }
        store.0[PASSED] |= if tracked.shown { UNMET } else { 0 };
        tracked.standing.iter().for_each(|standing| store.0[*standing] = LOOSE);
    }

    /// A valid value, from the user or the model.
    pub fn answer(&self, store: &mut Store, id: VarId) {
        self.write(store, id, |tracked, position, _| tracked.valid[position]);
        self.restand(store, &[id], &[(LOOSE, FIRM)]);
    }

    /// Any value of its type.
    pub fn fill(&self, store: &mut Store, id: VarId) {
        self.write(store, id, |tracked, position, _| tracked.set[position]);
    }

    /// Any value, or none.
    pub fn forget(&self, store: &mut Store, id: VarId) {
        self.write(store, id, |tracked, position, cell| {
            tracked.set[position] | self.classes_for(cell, id, &Value::Null)
        });
    }

    pub fn assign(&self, store: &mut Store, id: VarId, value: &Value) {
        self.write(store, id, |_, _, cell| self.classes_for(cell, id, value));
    }

    /// Back to its default.
    pub fn reset(&self, store: &mut Store, id: VarId) {
        match &self.ground.flow[id].default {
            Some(default) => self.assign_known(store, id, default, &[]),
            None => self.assign(store, id, &Value::Null),
        }
    }

    fn classes_for(&self, cell: &Cell, id: VarId, value: &Value) -> u64 {
        let expr = &self.ground.logic.terms[cell.term].expr;
        match Known(&[(id, value.clone())]).evaluate(expr) {
            Some(result) => cell.class_of(&result),
            None if value.is_null() && is_path(expr) => MISSING,
            None => cell.all(),
        }
    }

    pub fn assign_known(&self, store: &mut Store, id: VarId, expr: &Expr, known: &[(VarId, Value)]) {
        let ty = &self.ground.flow[id].ty;
        let value = Known(known).evaluate(expr).filter(|_| *ty != Type::DateTime);
        match value.and_then(|value| value.fit(ty, &TimeZone::UTC).ok()) {
            Some(value) => self.assign(store, id, &value),
            None if matches!(expr, Expr::Text(_) | Expr::Binary(..) | Expr::List(_) | Expr::Object(_)) => {
                self.fill(store, id)
            }
            None => self.forget(store, id),
        }
    }

    /// The stores after the assignments of the instruction at `pc`, which are made all at once.
    pub fn set(&self, pc: Pc, values: &[(VarId, Expr)], store: Store) -> Vec<Store> {
        // Each case is a store from before, narrowed until it decides the values, with the store after.
        let mut cases = vec![(store.clone(), store)];
        let assignments = values.iter().zip(&self.ground.logic.assigned[pc.index()]);
        for ((id, expr), how) in assignments.filter(|((id, _), _)| self.tracks(*id)) {
            let (mut further, may_split) = (Vec::new(), cases.len() == 1);
            for (before, after) in cases {
                for (narrowed, class) in self.cases(expr, how, &before, may_split) {
                    let mut after = after.clone();
                    // What was learnt holds afterwards too, of whatever is not being assigned.
                    let is_kept = |cell: &usize| {
                        values
                            .iter()
                            .all(|(id, _)| self.variables.get(id).is_none_or(|it| !it.cells.contains(cell)))
                    };
                    (FIRST..FIRST + self.cells.len())
                        .filter(is_kept)
                        .for_each(|cell| after.0[cell] = narrowed.0[cell]);
                    match class {
                        Some(Class::Null) => self.assign(&mut after, *id, &Value::Null),
                        Some(Class::Exactly(value @ Value::Bool(_))) => self.assign(&mut after, *id, &value),
                        Some(class) => self.write(&mut after, *id, |tracked, position, cell| {
                            if tracked.cells[position] == tracked.value {
                                cell.overlap(&class)
                            } else {
                                tracked.set[position]
                            }
                        }),
                        None => self.assign_known(&mut after, *id, expr, &self.exact_values(expr, &narrowed)),
                    }
                    further.push((narrowed, after));
                }
            }
            cases = further;
        }
        cases.into_iter().map(|(_, after)| after).collect()
    }

    fn cases(
        &self,
        expr: &Expr,
        how: &Assigned,
        store: &Store,
        may_split: bool,
    ) -> Vec<(Store, Option<Class>)> {
        let by_class = |cell: usize| -> Vec<_> {
            let classes = self.cell(cell).each(store.0[cell] & !MISSING);
            classes.filter_map(|(bit, class)| Some((store.narrowed(cell, bit)?, class.clone()))).collect()
        };
        match (how, &expr.variables()[..]) {
            _ if !may_split => vec![(store.clone(), None)],
            (Assigned { formula: Some(formula), .. }, _) => {
                let Split { yes, no, .. } = self.split(formula, store);
                let answered = |answer| move |store| (store, Some(Class::Exactly(Value::Bool(answer))));
                yes.into_iter().map(answered(true)).chain(no.into_iter().map(answered(false))).collect()
            }
            (Assigned { copy: Some(term), .. }, _) if let Some(cell) = self.by_term.get(term) => {
                by_class(*cell).into_iter().map(|(store, class)| (store, Some(class))).collect()
            }
            (_, [id]) if let Some(tracked) = self.variables.get(id) => {
                by_class(tracked.value).into_iter().map(|(store, _)| (store, None)).collect()
            }
            _ => vec![(store.clone(), None)],
        }
    }

    fn exact_values(&self, expr: &Expr, store: &Store) -> Vec<(VarId, Value)> {
        let exact = |id: VarId| {
            let index = self.variables.get(&id)?.value;
            let (cell, mask) = (self.cell(index), store.0[index]);
            self.ground.logic.terms[cell.term].ty.as_ref().filter(|_| mask.is_power_of_two())?;
            match cell.each(mask).next()?.1 {
                Class::Exactly(value) => Some((id, value.clone())),
                Class::Null => Some((id, Value::Null)),
                _ => None,
            }
        };
        expr.variables().into_iter().filter_map(exact).collect()
    }

    fn restand(&self, store: &mut Store, ids: &[VarId], changes: &[(u64, u64)]) {
        let standings = ids.iter().filter_map(|id| self.variables.get(id)?.standing);
        standings.for_each(|standing| restand(&mut store.0[standing], changes));
    }

    fn restand_all(&self, store: &mut Store, changes: &[(u64, u64)]) {
        store.0[FIRST + self.cells.len()..].iter_mut().for_each(|standing| restand(standing, changes));
    }

    pub fn note_test(&self, store: &mut Store, test: &Expr) {
        let mut read = test.variables();
        read.retain(|id| self.ground.flow[*id].from != Source::Input);
        let is_alone = read.iter().all(|id| *id == read[0]) && !steps::drifts(test);
        self.restand(store, &read, &[(FIRM | TESTED, if is_alone { TESTED } else { FRAIL })]);
    }

    pub fn note_uses(&self, store: &mut Store, used: &[VarId]) {
        self.restand(store, used, &[(FIRM | TESTED | FRAIL | LOOSE, USED)]);
    }

    /// For what is read by something that a correction does not test again.
    pub fn note_unheeded(&self, store: &mut Store, read: &[VarId]) {
        self.restand(store, read, &[(FIRM | TESTED | FRAIL, LOOSE)]);
    }

    /// The thread can no longer go back, because it has moved on or, if it `wrote`, made a write.
    pub fn close_trail(&self, store: &mut Store, wrote: bool) {
        let moved = [(TESTED, FIRM), (FRAIL, LOOSE), (USED, SETTLED)];
        self.restand_all(store, if wrote { &[(TESTED | FRAIL | USED, SETTLED)] } else { &moved });
    }

    /// As another thread sees it, which goes on where it is when this one is taken back.
    pub fn shared(&self, mut store: Store) -> Store {
        self.restand_all(&mut store, &[(TESTED | FRAIL | USED, LOOSE)]);
        store.0[LOOPS].fill(1);
        store
    }

    pub fn pass_time(&self, store: &mut Store) {
        for (cell, index) in self.cells.iter().zip(FIRST..) {
            store.0[index] |= if self.ground.logic.terms[cell.term].reads_clock { cell.all() } else { 0 };
        }
    }

    /// The user may give or correct any of their values.
    pub fn hear_user(&self, store: &mut Store) {
        if self.ground.flow.actors.len() > 1 {
            self.restand_all(store, &[(FRAIL, LOOSE), (TESTED, TESTED | FIRM)]);
        }
        for tracked in self.variables.values() {
            let Some(standing) = tracked.standing else { continue };
            if store.0[standing] & LOOSE != 0 || store.0[tracked.value] & NULL != 0 {
                tracked.cells.iter().zip(&tracked.valid).for_each(|(cell, valid)| store.0[*cell] |= valid);
                store.0[standing] = store.0[standing] & !LOOSE | FIRM;
                store.0[PASSED] |= if tracked.shown { UNMET } else { 0 };
            }
        }
    }
}

/// The classes that a term cannot be in while its variable is set.
fn absent(ground: &Ground, expr: &Expr) -> u64 {
    match expr {
        Expr::Variable(_) => NULL | MISSING,
        Expr::Member(whole, _)
            if absent(ground, whole) != 0
                && field(ground.flow, expr).is_some_and(|field| !field.optional) =>
        {
            NULL | MISSING
        }
        _ => 0,
    }
}
