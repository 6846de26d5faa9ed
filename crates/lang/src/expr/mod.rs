//! Conditions, templates and values, from their nodes to checked expressions.

mod check;
mod functions;
mod parse;
pub(crate) mod types;

use jiff::tz::TimeZone;
use onbook_flow::{
    Condition, Expr, Field, Function, Operator, Part, Template, Type, Value, VarId, parse_duration,
};

use self::check::Checker;
pub(crate) use self::check::RESERVED;
pub(crate) use self::parse::is_word_part;
use self::parse::{Ast, Fault};
use self::types::{described, field, is_compound, is_text, list_of};
use crate::compiler::Compiler;
use crate::source::Problem;
use crate::yaml::{Kind, Node};

#[derive(Clone)]
pub(crate) struct Typed {
    pub expr: Expr,
    pub ty: Type,
}

/// What is in scope beside the session.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extra<'a> {
    pub args: Option<&'a [Field]>,
    pub it: Option<&'a Type>,
}

impl Typed {
    pub fn new(expr: Expr, ty: Type) -> Self {
        Self { expr, ty }
    }

    /// Stands in for what could not be checked, and fits anywhere.
    pub fn unknown() -> Self {
        Self::new(Expr::Args, Type::Dynamic)
    }

    pub fn literal(value: Value) -> Self {
        Self { ty: types::type_of(&value), expr: Expr::Literal(value) }
    }

    pub fn is_null(&self) -> bool {
        self.expr == Expr::Literal(Value::Null)
    }

    pub fn as_literal(&self) -> Option<Value> {
        match &self.expr {
            Expr::Literal(value) => Some(value.clone()),
            _ => None,
        }
    }

    fn list(items: Vec<Self>) -> Self {
        let ty = list_of(types::join_all(items.iter().map(|item| &item.ty)));
        match items.iter().map(Self::as_literal).collect() {
            Some(values) => Self::new(Expr::Literal(Value::List(values)), ty),
            None => Self::new(Expr::List(items.into_iter().map(|item| item.expr).collect()), ty),
        }
    }

    fn object(members: Vec<(String, Self)>) -> Self {
        let fields = members
            .iter()
            .map(|(name, member)| Field { optional: member.is_null(), ..field(name, member.ty.clone()) });
        let ty = if members.is_empty() { Type::Dynamic } else { Type::Object(fields.collect()) };
        match members.iter().map(|(name, member)| Some((name.clone(), member.as_literal()?))).collect() {
            Some(values) => Self::new(Expr::Literal(Value::Object(values)), ty),
            None => Self::new(
                Expr::Object(members.into_iter().map(|(name, member)| (name, member.expr)).collect()),
                ty,
            ),
        }
    }
}

/// The variables that are certainly set when `condition` comes out as `outcome`.
pub(crate) fn guarded(condition: &Expr, outcome: bool) -> Vec<VarId> {
    fn root(path: &Expr) -> Option<VarId> {
        match path {
            Expr::Variable(variable) => Some(*variable),
            Expr::Member(whole, _) | Expr::Index(whole, _) => root(whole),
            _ => None,
        }
    }
    match condition {
        Expr::Not(inner) => guarded(inner, !outcome),
        Expr::Binary(operator @ (Operator::And | Operator::Or), left, right) => {
            let (mut left, right) = (guarded(left, outcome), guarded(right, outcome));
            match (*operator == Operator::And) == outcome {
                true => left.extend(right),
                false => left.retain(|variable| right.contains(variable)),
            }
            left
        }
        Expr::Binary(operator @ (Operator::Equal | Operator::NotEqual), left, right)
            if (*operator == Operator::NotEqual) == outcome =>
        {
            match (&**left, &**right) {
                (Expr::Literal(Value::Null), path) | (path, Expr::Literal(Value::Null)) => {
                    root(path).into_iter().collect()
                }
                _ => Vec::new(),
            }
        }
        _ => Vec::new(),
    }
}

/// The last line of the regex crate's report, which is its cause.
pub(crate) fn bad_pattern(error: &dyn std::error::Error) -> String {
    let report = error.to_string();
    format!(
        "this pattern is not valid: {}",
        report.lines().last().unwrap_or_default().trim_start_matches("error: ")
    )
}

impl Compiler {
    fn parsed<T>(&mut self, node: &Node, parsed: Result<T, Fault>) -> Option<T> {
        let report = |fault: Fault| {
            self.error(
                Problem::new(self.inside(node, fault.range), fault.message)
                    .hint(fault.hint.map(String::from)),
            );
        };
        parsed.map_err(report).ok()
    }

    /// Parses a bare expression. Wrapping it in `{{ }}` does no harm.
    fn bare(&mut self, node: &Node) -> Option<(Ast, String)> {
        let text = self.text(node)?.trim_end();
        let parsed = match text.find("{{").filter(|open| text[..*open].trim().is_empty()) {
            Some(open) => parse::hole(text, open).and_then(|(ast, end)| match end == text.len() {
                true => Ok(ast),
                false => Err(Fault {
                    range: open..end,
                    message: "this is already an expression".into(),
                    hint: Some("leave out the `{{ }}`"),
                }),
            }),
            None => parse::expression(text),
        };
        let ast = self.parsed(node, parsed)?;
        let source = text[ast.range.clone()].to_owned();
        Some((ast, source))
    }

    pub fn expression(&mut self, node: &Node, extra: Extra) -> Option<(Condition, Type)> {
        let (ast, source) = self.bare(node)?;
        let Typed { expr, ty } = Checker::new(self, node, extra).check(&ast);
        Some((Condition { expr, source }, ty))
    }

    pub fn condition(&mut self, node: Option<&Node>, extra: Extra) -> Option<Condition> {
        let (ast, source) = self.bare(node?)?;
        Some(Condition { expr: Checker::new(self, node?, extra).test(&ast), source })
    }

    pub fn template_with(&mut self, node: &Node, extra: Extra) -> Option<Template> {
        let text = self.text(node)?;
        let mut parts = Vec::new();
        let mut at = 0;
        while at < text.len() {
            let open = text[at..].find("{{").map_or(text.len(), |open| at + open);
            if open > at {
                parts.push(Part::Literal(text[at..open].to_owned()));
                at = open;
                continue;
            }
            let (ast, end) = self.parsed(node, parse::hole(text, open))?;
            let Typed { expr, ty } = Checker::new(self, node, extra).check(&ast);
            parts.push(Part::Hole(expr, ty));
            at = end;
        }
        Some(Template(parts))
    }

    pub fn template(&mut self, node: Option<&Node>) -> Option<Template> {
        self.template_with(node?, Extra::default())
    }

    /// A template that a person or a model is shown.
    pub fn shown(&mut self, node: Option<&Node>) -> Option<Template> {
        let template = self.template(node)?;
        let span = node?.span;
        self.variables.shown.extend(template.variables().into_iter().map(|variable| (variable, span)));
        Some(template)
    }

    /// A template in which an unset variable is written as nothing.
    pub fn prompt(&mut self, node: Option<&Node>) -> Option<Template> {
        let reads = self.reads.len();
        let template = self.shown(node);
        self.reads.truncate(reads);
        template
    }

    /// A fixed text, read as a value of `ty`.
    pub fn constant(&self, text: &str, ty: &Type) -> Result<Typed, String> {
        let zone = || if *ty == Type::DateTime { TimeZone::get(&self.flow.timezone).ok() } else { None };
        let value = match ty {
            Type::Duration => {
                parse_duration(text).map(Value::Duration).ok_or("is not a duration, such as `2d`".into())
            }
            Type::Time if text.find(':') == Some(1) => return self.constant(&format!("0{text}"), ty),
            _ => Value::text(text).fit(ty, &zone().unwrap_or(TimeZone::UTC)).map_err(|misfit| misfit.problem),
        };
        match value {
            Ok(value) => Ok(Typed::new(Expr::Literal(value), ty.clone())),
            Err(problem) => Err(format!("`{text}` {problem}")),
        }
    }

    /// Any YAML, with holes in its texts, as a value of `wanted`. `Dynamic` takes it as it comes.
    pub fn value(&mut self, node: &Node, wanted: &Type, extra: Extra) -> Typed {
        let typed = self.value_within(node, wanted, extra, 12);
        typed.unwrap_or_else(Typed::unknown)
    }

    fn value_within(&mut self, node: &Node, wanted: &Type, extra: Extra, depth: u32) -> Option<Typed> {
        let Some(depth) = depth.checked_sub(1) else {
            return self
                .refuse(Problem::new(node.span, "this value is nested deeper than the limit of 12 levels"));
        };
        let mut part =
            |node, ty: &Type| self.value_within(node, ty, extra, depth).unwrap_or_else(Typed::unknown);
        let typed = match &node.kind {
            Kind::List(items) => {
                let item = types::item_of(wanted).unwrap_or(Type::Dynamic);
                Typed::list(items.iter().map(|node| part(node, &item)).collect())
            }
            Kind::Map(entries) => {
                let fields = if let Type::Object(fields) = wanted { &fields[..] } else { &[] };
                let ty = |name: &str| {
                    fields.iter().find(|field| field.name == name).map_or(&Type::Dynamic, |field| &field.ty)
                };
                let members = entries
                    .iter()
                    .map(|(key, node)| (key.spelling().to_owned(), part(node, ty(key.spelling()))));
                Typed::object(members.collect())
            }
            _ if node.is_null() => return Some(Typed::literal(Value::Null)),
            Kind::Scalar { text, .. } if text.contains("{{") => match self.template_with(node, extra)? {
                Template(ref parts) if let [Part::Hole(expr, ty)] = &parts[..] => {
                    Typed::new(expr.clone(), ty.clone())
                }
                template => Typed::new(Expr::Text(template), Type::Text),
            },
            _ if *wanted == Type::Dynamic
                && let Some(answer) = node.as_bool() =>
            {
                Typed::literal(Value::Bool(answer))
            }
            _ if *wanted == Type::Dynamic
                && let Some(number) = node.as_number() =>
            {
                Typed::literal(Value::Number(number))
            }
            _ => Typed::literal(Value::text(self.text(node)?)),
        };
        self.coerce(node, typed, wanted)
    }

    fn coerce(&mut self, node: &Node, typed: Typed, wanted: &Type) -> Option<Typed> {
        let problem = match &typed.expr {
            _ if *wanted == Type::Dynamic => return Some(typed),
            Expr::Literal(Value::Text(text)) => match self.constant(text, wanted) {
                Ok(constant) => return Some(constant),
                Err(message) => {
                    let is_variable = self
                        .variables
                        .is_declared(text.split(|c| !is_word_part(c)).next().unwrap_or_default());
                    let hint = is_variable.then(|| format!("to compute it, write `\"{{{{ {text} }}}}\"`"));
                    Problem::new(node.span, message).hint(hint)
                }
            },
            _ if types::fits(&typed.ty, wanted) => return Some(typed),
            _ if *wanted == Type::Text && !is_compound(&typed.ty)
                || is_text(wanted) && typed.ty == Type::Integer =>
            {
                return Some(Typed::new(Expr::Call(Function::String, vec![typed.expr]), Type::Text));
            }
            expr => {
                let hint = match (wanted, &typed.ty) {
                    _ if matches!(expr, Expr::Text(_)) => {
                        Some("put the whole expression inside one `{{ }}`".to_owned())
                    }
                    (Type::Object(wanted), Type::Object(given)) => wanted
                        .iter()
                        .find(|field| {
                            !types::fits(&Type::Object(given.clone()), &Type::Object(vec![(*field).clone()]))
                        })
                        .map(|field| format!("it needs `{}`, which is {}", field.name, described(&field.ty))),
                    _ => types::conversion(&typed.ty, wanted),
                };
                let message = match (described(wanted), described(&typed.ty)) {
                    (wanted, found) if wanted == found => format!("expected {wanted} of another kind"),
                    (wanted, found) => format!("expected {wanted}, found {found}"),
                };
                Problem::new(node.span, message).hint(hint)
            }
        };
        self.refuse(problem)
    }

    /// The list of an `each`, or of computed options, with the type of its items.
    pub fn list(&mut self, node: &Node) -> Typed {
        let list = match node.as_text() {
            Some(_) => self
                .expression(node, Extra::default())
                .map_or_else(Typed::unknown, |(list, ty)| Typed::new(list.expr, ty)),
            None => self.value(node, &Type::Dynamic, Extra::default()),
        };
        let item = types::item_of(&list.ty);
        let item = item.or_else(|| {
            self.refuse(Problem::new(node.span, format!("expected a list, found {}", described(&list.ty))))
        });
        Typed::new(list.expr, item.unwrap_or(Type::Dynamic))
    }

    /// A duration from now, a date or a datetime.
    pub fn moment(&mut self, node: &Node) -> Option<Expr> {
        let text = self.text(node)?;
        let typed = if text.contains("{{") {
            self.value(node, &Type::Dynamic, Extra::default())
        } else if text.starts_with(char::is_alphabetic)
            && parse_duration(text).is_none()
            && self.variables.is_declared(text)
        {
            self.expression(node, Extra::default()).map(|(when, ty)| Typed::new(when.expr, ty))?
        } else {
            let fixed =
                self.constant(text, if text.contains(':') { &Type::DateTime } else { &Type::Date }).ok();
            fixed.or_else(|| Some(Typed::literal(Value::Duration(self.duration(node)?))))?
        };
        match typed.ty {
            Type::Duration | Type::Date | Type::DateTime | Type::Dynamic => Some(typed.expr),
            ty => {
                let problem = Problem::new(
                    node.span,
                    format!("expected a duration or a datetime, found {}", described(&ty)),
                );
                self.refuse(problem.help("compute one as in `\"{{ duration('1d') * days }}\"` or `\"{{ today + time('09:00') }}\"`"))
            }
        }
    }
}
