//! The same cases for every provider, against loopback mocks that enforce the providers' published rules.

/// Makes a test of each case for each service. Those that a case cannot apply to are reported as ignored.
macro_rules! cases {
    ($($case:ident),+ $(,)?) => {
        $(cases!($case for OpenAi, Ollama, Anthropic, Gemini;);)+
    };
    ($case:ident for $($service:ident),+; $($skipped:ident: $reason:literal),*) => {
        #[allow(non_snake_case)]
        mod $case {
            $(cases!(@test $case $service);)+
            $(cases!(@test $case $skipped #[ignore = $reason]);)*
        }
    };
    (@test $case:ident $service:ident $(#[$attribute:meta])?) => {
        #[tokio::test]
        $(#[$attribute])?
        async fn $service() {
            let case = super::$case(crate::mock::Service::$service);
            tokio::time::timeout(std::time::Duration::from_secs(60), case).await.unwrap();
        }
    };
}

mod embeddings;
mod failures;
mod histories;
mod mock;
mod replies;
mod requests;
mod rules;
mod settings;
mod tools;
mod understanding;
mod usage;
