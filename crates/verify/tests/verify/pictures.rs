//! Charts and documents of every style.

use std::collections::BTreeSet;

use onbook_flow::Flow;
use onbook_lang::{compile, compile_str, find_agents};
use onbook_verify::{document, mermaid};

use crate::{corpus, examples, flow};

fn example(name: &str) -> Flow {
    flow(compile(&examples().join(name)))
}

/// The name of the node whose label holds `text`.
#[track_caller]
fn node<'a>(chart: &'a str, text: &str) -> &'a str {
    let line =
        chart.lines().find(|line| line.contains(text)).unwrap_or_else(|| panic!("no `{text}` in:\n{chart}"));
    line.trim().split(|c: char| !c.is_alphanumeric()).next().unwrap()
}

#[track_caller]
fn assert_edges(flow: &Flow, edges: &[(&str, &str, &str)]) {
    let chart = mermaid(flow);
    for (from, arrow, to) in edges {
        let edge = format!("  {} {arrow} {}\n", node(&chart, from), node(&chart, to));
        assert!(chart.contains(&edge), "no `{from} {arrow} {to}` in:\n{chart}");
    }
}

#[test]
fn every_step_is_drawn_and_described_and_no_wiring_is() {
    for agent in [examples(), corpus()].iter().flat_map(|path| find_agents(path)) {
        let flow = flow(compile(&agent));
        let (chart, page) = (mermaid(&flow), document(&flow));
        let ids =
            flow.code.iter().filter(|step| step.op.keyword().is_some()).filter_map(|step| step.id.as_ref());
        for id in ids
            .chain(flow.places.iter().map(|place| &place.id))
            .chain(flow.rules.iter().map(|rule| &rule.name))
        {
            assert!(chart.contains(id) && page.contains(id), "no `{id}` in:\n{chart}\n{page}");
        }
        assert!(!chart.contains("\"goto") && !page.contains(". goto"), "{chart}\n{page}");

        let (edges, nodes): (Vec<_>, Vec<_>) = chart
            .lines()
            .skip(1)
            .partition(|line| line.contains(" -") || line.contains(" ==>") || line.contains(" o--o"));
        let names: BTreeSet<_> = nodes
            .iter()
            .chain(&edges)
            .filter(|line| line.trim().split(' ').next().unwrap().contains('"'))
            .map(|line| node(line, ""))
            .collect();
        for edge in edges.iter().filter(|line| !line.trim().split(' ').next().unwrap().contains('"')) {
            let ends = [edge.trim().split(' ').next().unwrap(), edge.rsplit(' ').next().unwrap()];
            assert!(ends.iter().all(|end| names.contains(end)), "`{edge}` joins nothing in:\n{chart}");
        }
    }
}

#[test]
fn steps_show_their_branches_handlers_and_rules() {
    let flow = example("payment");
    assert_edges(
        &flow,
        &[
            ("start", "-->", "Who are you paying"),
            ("if: amount", "-->|\"yes\"|", "What is this large"),
            ("if: amount", "-->|\"no\"|", "confirm: Send"),
            ("call: pay", "-->|\"unknown\"|", "Check whether"),
            ("on too_late", "==>", "already been sent"),
        ],
    );
    assert!(document(&flow).contains("**confirmed first:** call pay only after sure"));
}

#[test]
fn visibility_reactions_and_entry_actions_look_different() {
    assert_edges(
        &example("clinic"),
        &[
            ("state triage", "-.->", "wants an appointment"),
            ("state triage", "-.->", "group: chest_pain"),
            ("group: chest_pain", "-.->", "has chest pain"),
            ("wants an appointment", "==>|\"yes\"|", "state booking"),
            ("state booking", "o--o", "Which day"),
            ("call: find_patient", "-->|\"failed\"|", "+13125550100"),
        ],
    );
}

#[test]
fn actors_show_how_they_are_reached_and_left() {
    let flow = example("helpdesk");
    assert_edges(&flow, &[("Something is broken", "-->|\"when done\"|", "General questions")]);
    assert!(document(&flow).contains("**Routed to when:** Something is broken."));
}

#[test]
fn a_phase_says_what_it_collects_what_it_can_use_and_how_it_advances() {
    let page = document(&example("invoice-exceptions"));
    let facts = [
        "**Collects:** invoice, order, comparison",
        "**Can use:** get_invoice, get_order, compare",
        "**Then:** phase close if size(comparison.differences) == 0; otherwise phase assess",
        "**Can use:** contracts, record",
        "the model clearly agrees: The answer names a specific clause.",
    ];
    for fact in facts {
        assert!(page.contains(fact), "no `{fact}` in:\n{page}");
    }
}

#[test]
fn authors_text_stays_text() {
    let flow = flow(compile_str(
        r##"{name: odd, steps: [{id: class, say: "a\"] --> b\n%%{init}%% <img src=x> `c` #quot; [d](e) *f*"}]}"##,
    ));
    let chart = mermaid(&flow);
    let label = chart.lines().find(|line| line.contains("img")).unwrap().replace("<br/>", "");
    assert!(
        label.matches('"').count() == 2 && !label.contains(['<', '>', '%', '`']) && !label.contains("#quot;"),
        "{label}"
    );
    assert!(document(&flow).contains(r"\<img src=x> \`c\` #quot; \[d\](e) \*f\*"), "{}", document(&flow));
}
