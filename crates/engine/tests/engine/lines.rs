use onbook_engine::{Session, step};
use onbook_flow::{Effect, Input, Start};

const SCRIPT: &str = "
variables:
  seats: {type: integer, valid: seats <= 4}
steps:
  - {ask: 'Seats?', into: seats}
  - confirm: 'OK?'
  - end: Done.
";

/// What the agent says to the last of `replies`, none of which may need a model.
fn said(settings: &str, locale: Option<&str>, replies: &[&str]) -> String {
    let compiled = onbook_lang::compile_str(&format!("{settings}{SCRIPT}"));
    let flow = compiled.flow.unwrap_or_else(|| panic!("{}", compiled.diagnostics));
    let start = Input::Start(Box::new(Start { locale: locale.map(String::from), ..Start::default() }));
    let (mut session, mut said) = (Session::default(), String::new());
    for input in [start].into_iter().chain(replies.iter().map(|reply| Input::Message((*reply).into()))) {
        for effect in step(&flow, &mut session, jiff::Timestamp::UNIX_EPOCH, input).unwrap().effects {
            match effect {
                Effect::Say { text, .. } => said = text,
                Effect::Heard(_) => {}
                other => panic!("{other:?}"),
            }
        }
    }
    said
}

#[test]
fn lines_are_in_the_sessions_language() {
    assert_eq!(said("", None, &["9"]), "Sorry, it needs to be at most 4. Seats?");
    assert_eq!(said("locale: es-MX", None, &["nueve"]), "Perdón, tiene que ser como máximo 4. Seats?");
    assert_eq!(said("locale: es-MX", Some("de-AT"), &["zwei", "nein"]), "Was möchten Sie ändern?");
    assert_eq!(said("locale: fr", None, &["deux", "non"]), "Que souhaitez-vous modifier ?");
    assert_eq!(said("locale: pt-BR", None, &["2", "no"]), "What would you like to change?");
}

#[test]
fn an_author_rewords_lines() {
    let lines = "lines: {must_be: 'Precisa ser {{allowed}}.', at_most: 'até {{ value }}'}";
    assert_eq!(said(lines, None, &["9"]), "Precisa ser até 4. Seats?");
}

#[test]
fn an_author_adds_a_yes_and_a_no() {
    let words = "locale: pt-BR\nwords: {yes: [sim, pode ser], no: não}";
    assert_eq!(said(words, None, &["2", "Pode ser!"]), "Done.");
    assert_eq!(said(words, None, &["2", "nao"]), "What would you like to change?");
}

#[test]
fn mistakes_in_wording_are_refused() {
    for (settings, expected) in [
        ("lines: {not_cought: Eh?}", "not_caught"),
        ("lines: {which: 'Qual, {{ choices }}?'}", "only `{{ options }}`"),
        ("lines: {needed: 'Falta {{ value'}", "takes none"),
        ("words: {yes: [ano], no: [Ano]}", "both yes and no"),
    ] {
        let compiled = onbook_lang::compile_str(&format!("{settings}{SCRIPT}"));
        assert!(
            compiled.flow.is_none() && compiled.diagnostics.to_string().contains(expected),
            "{}",
            compiled.diagnostics
        );
    }
}
