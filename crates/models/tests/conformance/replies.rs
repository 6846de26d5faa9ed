//! Text, for each purpose.

use onbook_flow::Type;
use onbook_flow::model::{Missing, Purpose, RECORD, Respond, Supplier};

use crate::mock::*;
use crate::requests::*;

cases!(
    streams_the_text_without_thoughts,
    tells_the_model_each_purpose,
    tells_the_model_who_listens,
    keeps_a_value_unspoken,
    keeps_a_stable_prefix
);

async fn streams_the_text_without_thoughts(service: Service) {
    let words = "Ça arrive demain 😀\n\ndata: [DONE]";
    let mock = Mock::start(service, [says(words), says(format!("<think>So…</think>\n{words}"))]).await;
    for _ in 0..2 {
        let (response, heard) = listen(&*mock.model(), &reply()).await;
        assert_eq!((&*response.unwrap().text, &*heard.concat()), (words, words));
        assert!(heard.len() > 3);
    }
    assert_eq!(mock.transcript(0)[1..], [("user".into(), "Where is order 7?".into())]);
}

async fn tells_the_model_each_purpose(service: Service) {
    let missing = |name, ty, from| Missing { field: field(name, ty), from };
    let goal = Purpose::Goal {
        goal: Some("Book a visit.".into()),
        missing: vec![
            missing("size", Type::Choice(vec!["S".into(), "L".into()]), Supplier::User { refused: None }),
            missing("day", Type::Date, Supplier::User { refused: Some("We are shut.".into()) }),
            missing("credit", Type::Number, Supplier::Tool("shop.refund".into())),
            missing("mood", Type::Text, Supplier::Tool(RECORD.into())),
        ],
        unmet: None,
    };
    let purposes: [(_, &[&str]); 7] = [
        (Purpose::Reply, &["Carry on"]),
        (Purpose::Aside { then: None }, &["Ask no question"]),
        (Purpose::Aside { then: Some("Your name?".into()) }, &["do not ask it yourself: \"Your name?\""]),
        (Purpose::Parked, &["still pending"]),
        (Purpose::Act { instruction: "Apologise.".into(), into: None }, &["Apologise."]),
        (
            goal,
            &[
                "Book a visit.",
                r#"["S","L"]"#,
                "We are shut.",
                "call `shop_refund`",
                "call `record`",
                "one thing at a time",
            ],
        ),
        (Purpose::Goal { goal: None, missing: Vec::new(), unmet: Some("age > 17".into()) }, &["age > 17"]),
    ];
    for (purpose, told) in purposes {
        let mock = Mock::start(service, [says("Fine.")]).await;
        let (_, heard) = listen(&*mock.model(), &Respond { purpose, ..reply_with_tools() }).await;
        assert_eq!(heard.concat(), "Fine.");
        let system = mock.system(0);
        told.iter().for_each(|words| assert_has(system.split_once("# Your task now").unwrap().1, words));
    }
}

async fn tells_the_model_who_listens(service: Service) {
    for (has_user, spoken, told) in
        [(true, false, "chat message"), (true, true, "spoken aloud"), (false, false, "no user")]
    {
        let mock = Mock::start(service, [says("Fine.")]).await;
        let mut request = Respond { has_user, ..reply() };
        request.context.spoken = spoken;
        mock.respond(&request).await.unwrap();
        assert_has(mock.system(0), told);
    }
}

async fn keeps_a_value_unspoken(service: Service) {
    for ty in every_type() {
        let fenced = "```json\n[1]\n```";
        let mock = Mock::start(service, [says(fenced)]).await;
        let (response, heard) = listen(&*mock.model(), &act(ty.clone())).await;
        assert_eq!(
            (&*response.unwrap().text, heard.len()),
            (if ty == Type::Text { fenced } else { "[1]" }, 0)
        );
        assert_has(mock.system(0), "Write only");
    }
}

async fn keeps_a_stable_prefix(service: Service) {
    let mock = Mock::start(service, ["One", "Two"].map(says)).await;
    let mut request = reply_with_tools();
    mock.respond(&request).await.unwrap();
    request.context.history.extend([agent("One"), user("And 8?")]);
    request.context.collected.push(("order".into(), "7".into()));
    request.context.now = "2027-03-05T11:11[UTC]".parse().unwrap();
    request.purpose = Purpose::Parked;
    mock.respond(&request).await.unwrap();

    let prefix = |index| mock.system(index).split_inclusive("Help with orders.").next().unwrap().to_owned();
    assert_eq!((prefix(0), &mock.body(0)["tools"]), (prefix(1), &mock.body(1)["tools"]));
    if service == Service::Anthropic {
        let marked = |index| {
            Vec::from_iter(
                items(&mock.body(index)["system"])
                    .iter()
                    .filter(|block| block["cache_control"].is_object())
                    .cloned(),
            )
        };
        assert_eq!(marked(0), marked(1));
        assert_has(marked(0).last().unwrap(), "Help with orders.");
    }
}
