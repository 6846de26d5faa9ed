//! Any window on a conversation is a request that the provider takes.

use onbook_flow::model::Respond;

use crate::mock::*;
use crate::requests::*;

cases!(takes_every_short_history, takes_past_calls_with_any_ids, shows_past_calls_when_no_tool_is_offered);

async fn takes_every_short_history(service: Service) {
    let kinds = [user("Mine"), agent("Ours"), round([call("c", "find")]), user(" "), agent(""), round([])];
    let mut histories = vec![Vec::new()];
    for shorter in 0..1 + kinds.len() + kinds.len().pow(2) {
        let start = histories[shorter].clone();
        histories.extend((0..kinds.len()).map(|kind| [start.as_slice(), &[kind]].concat()));
    }
    for base in [reply(), reply_with_tools()] {
        for history in &histories {
            let mock = Mock::start(service, [says("")]).await;
            let context = context(history.iter().map(|kind| kinds[*kind].clone()).collect());
            let result = mock.respond(&Respond { context, ..base.clone() }).await;
            assert!(result.is_ok(), "{history:?}: {result:?}");
            let sent = mock.body(0).to_string();
            for (kind, words) in ["Mine", "Ours", "found it"].into_iter().enumerate() {
                assert_eq!(
                    sent.matches(words).count(),
                    history.iter().filter(|other| **other == kind).count(),
                    "{history:?}"
                );
            }
            if history.last() == Some(&0) {
                assert_eq!(mock.transcript(0).pop().unwrap(), ("user".into(), "Mine".into()), "{history:?}");
            }
        }
    }
}

async fn takes_past_calls_with_any_ids(service: Service) {
    let calls =
        || ["", "", "same", "same", "call00001", "a b/ç", &"x".repeat(99)].map(|id| call(id, "gone.tool"));
    let mock = Mock::start(service, [says("Fine.")]).await;
    let context = context(vec![round(calls()), round(calls())]);
    mock.respond(&Respond { context, ..reply_with_tools() }).await.unwrap();
    assert_eq!(mock.body(0).to_string().matches("found it").count(), 14);
}

async fn shows_past_calls_when_no_tool_is_offered(service: Service) {
    let mock = Mock::start(service, [says("Fine.")]).await;
    let context = context(vec![user("Order 7?"), round([call("c", "find")]), agent("Sent."), user("When?")]);
    mock.respond(&Respond { context, ..reply() }).await.unwrap();
    assert_eq!(mock.body(0).get("tools"), None);
    for shown in ["find", r#"{\"order\":7}"#, "found it"] {
        assert_has(mock.body(0), shown);
    }
}
