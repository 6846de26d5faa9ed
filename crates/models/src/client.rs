//! The HTTP client that every crate starts from.

/// A client builder, with `ring` installed as the process's TLS provider.
pub fn http_client() -> reqwest::ClientBuilder {
    if rustls::crypto::CryptoProvider::get_default().is_none() {
        // Losing a race to install it leaves the same provider in place.
        #[allow(deprecated, reason = "rustls prefers aws-lc, which is a heavy C build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
    }
    reqwest::Client::builder().user_agent(concat!("onbook/", env!("CARGO_PKG_VERSION")))
}
