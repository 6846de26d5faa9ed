//! The client's CPU time for each call, against an OpenAI-compatible mock that fills in `name`, `email` and
//! `request`: `cargo bench -p onbook-models -- http://127.0.0.1:PORT`. It reads Linux's scheduler statistics.

use onbook_flow::model::{Context, Described, Message, Purpose, Respond, Understand, Wanted};
use onbook_flow::{Type, UserIntent};
use onbook_models::{ModelConfig, Provider, hosted, metered};

const CALLS: u32 = 3000;

fn main() {
    let Some(url) = std::env::args().find(|argument| argument.starts_with("http")) else {
        return eprintln!("skipped: give the mock's URL");
    };
    let config = ModelConfig {
        provider: Provider::OpenAi,
        model: Some("mock".into()),
        base_url: Some(url),
        ..ModelConfig::default()
    };
    let model = hosted(&config).unwrap();
    let understand = request();
    let respond = Respond {
        context: understand.context.clone(),
        purpose: Purpose::Reply,
        tools: Vec::new(),
        must_call: None,
        has_user: true,
    };
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        measure("understand", async || model.understand(&understand).await.unwrap()).await;
        measure("respond", async || model.respond(&respond, &|_| {}).await.unwrap()).await;
    });
}

async fn measure<T: std::fmt::Debug>(name: &str, call: impl AsyncFn() -> T) {
    println!("{:?}", metered(call()).await);
    let before = cpu_nanoseconds();
    for _ in 0..CALLS {
        metered(call()).await;
    }
    println!("{name}: {:.1} µs of CPU a call", (cpu_nanoseconds() - before) / 1000.0 / f64::from(CALLS));
}

fn cpu_nanoseconds() -> f64 {
    let statistics = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap();
    statistics.split(' ').next().unwrap().parse().unwrap()
}

fn request() -> Understand {
    let wanted = |(name, ty): (&str, Type)| Wanted {
        name: name.into(),
        ty,
        description: None,
        question: Some(format!("What is your {name}?")),
        asked: name == "name",
        current: None,
    };
    let intent = |intent: &UserIntent| Described {
        id: intent.as_str().into(),
        text: "They do the thing that this is named after.".into(),
    };
    Understand {
        context: Context {
            instructions: vec!["You take requests for a help desk.".into()],
            collected: Vec::new(),
            history: vec![
                Message::User("Hello".into()).into(),
                Message::Agent("What is your name?".into()).into(),
            ],
            now: "2027-03-04T10:00[UTC]".parse().unwrap(),
            locale: "en-US".into(),
            spoken: false,
        },
        question: Some("What is your name?".into()),
        reply: Some("I'm Ada Lovelace, ada@example.com, and I need a new laptop.".into()),
        variables: [("name", Type::Name), ("email", Type::Email), ("request", Type::Text)].map(wanted).into(),
        intents: UserIntent::BUILT_IN[..6].iter().map(intent).collect(),
        judgments: Vec::new(),
        routes: Vec::new(),
        actor: None,
    }
}
