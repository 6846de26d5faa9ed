//! The same cases for every provider, against loopback mocks.

mod mock;

macro_rules! for_every_provider {
    ($($case:ident),*) => {$(
        #[tokio::test]
        async fn $case() {
            use onbook_models::Provider::*;
            for provider in [OpenAi, Anthropic, Gemini] {
                println!("{provider:?}");
                tokio::time::timeout(std::time::Duration::from_secs(20), cases::$case(provider)).await.unwrap();
            }
        }
    )*};
}

mod cases;
for_every_provider!(
    understands,
    calls_tools,
    retries,
    gives_up,
    never_repeats_text,
    fails_when_silent_or_down
);
