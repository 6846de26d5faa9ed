//! The workspace's models, each made when it is first needed.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use onbook_local::{Local, LocalConfig, Progress};
use onbook_models::{Embedder, Model, ModelConfig, Provider};

use crate::config::Unset;
use crate::{Error, Result, Workspace};

pub const DEFAULT: &str = "default";
const UNDERSTAND: &str = "understand";
const EMBEDDINGS: &str = "embeddings";

/// Told how the embedded model's download and loading are going.
pub type OnProgress = Arc<dyn Fn(Progress) + Send + Sync>;

pub struct Models {
    configs: BTreeMap<String, Result<ModelConfig, Unset>>,
    made: Mutex<Made>,
    on_progress: OnProgress,
}

#[derive(Default)]
struct Made {
    by_name: BTreeMap<String, Arc<dyn Model>>,
    /// Entries that name the same weights share one copy of them.
    embedded: BTreeMap<Option<String>, Arc<dyn Model>>,
}

fn fault(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::Model(format!("the model `{name}` cannot be used: {cause}"))
}

impl Models {
    pub(crate) fn new(workspace: &Workspace, on_progress: OnProgress) -> Self {
        let mut configs = workspace.config.models.clone();
        configs.entry(DEFAULT.to_owned()).or_insert_with(|| Ok(ModelConfig::default()));
        // A vendor's usual variable may be in `.env`, where the provider would not look.
        for config in configs.values_mut().flatten().filter(|config| config.base_url.is_none()) {
            let usual = format!("{}_API_KEY", config.provider.as_str().to_uppercase());
            config.api_key = config.api_key.take().or_else(|| workspace.variable(&usual));
        }
        Self { configs, made: Mutex::default(), on_progress }
    }

    fn understanding_name(&self) -> &'static str {
        if self.configs.contains_key(UNDERSTAND) { UNDERSTAND } else { DEFAULT }
    }

    pub fn understanding(&self) -> Result<Arc<dyn Model>> {
        self.named(self.understanding_name())
    }

    pub fn responding(&self) -> Result<Arc<dyn Model>> {
        self.named(DEFAULT)
    }

    /// Finds a missing key or variable now, without loading or calling anything.
    pub fn check(&self) -> Result<()> {
        for first in [DEFAULT, self.understanding_name()] {
            let mut next = Some(first);
            while let Some(name) = next {
                let config = self.config(name)?;
                if config.provider != Provider::Embedded {
                    onbook_models::hosted(config).map_err(|error| fault(name, error))?;
                }
                next = config.fallback.as_deref();
            }
        }
        Ok(())
    }

    /// Starts loading the embedded model in the background, if it is one that will be used.
    pub fn warm(&self) -> Result<()> {
        self.understanding().and(self.responding()).map(drop)
    }

    pub(crate) fn embedder(&self) -> Result<Option<Arc<dyn Embedder>>> {
        if !self.configs.contains_key(EMBEDDINGS) {
            return Ok(None);
        }
        onbook_models::embedder(self.config(EMBEDDINGS)?).map(Some).map_err(|error| fault(EMBEDDINGS, error))
    }

    fn config(&self, name: &str) -> Result<&ModelConfig> {
        let entry = self.configs.get(name).ok_or_else(|| fault(name, "it is not under `models`"))?;
        entry.as_ref().map_err(|unset| fault(name, unset))
    }

    fn named(&self, name: &str) -> Result<Arc<dyn Model>> {
        self.make(name, &mut self.made.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn make(&self, name: &str, made: &mut Made) -> Result<Arc<dyn Model>> {
        if let Some(model) = made.by_name.get(name) {
            return Ok(model.clone());
        }
        let config = self.config(name)?;
        let mut model = if config.provider == Provider::Embedded {
            let start =
                || Local::start(LocalConfig { model: config.model.clone() }, self.on_progress.clone());
            made.embedded.entry(config.model.clone()).or_insert_with(|| Arc::new(start())).clone()
        } else {
            onbook_models::hosted(config).map_err(|error| fault(name, error))?
        };
        if let Some(fallback) = &config.fallback {
            model = onbook_models::with_fallback(model, self.make(fallback, made)?);
        }
        made.by_name.insert(name.to_owned(), model.clone());
        Ok(model)
    }
}
