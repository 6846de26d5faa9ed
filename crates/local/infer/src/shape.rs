//! A model's dimensions, from its `config.json`.

use std::path::Path;

use serde::Deserialize;

use crate::{Error, read_json};

pub(crate) const MAX_HEAD: usize = 128;

#[derive(Clone, Debug, Deserialize)]
pub struct Shape {
    pub(crate) hidden_size: usize,
    pub(crate) intermediate_size: usize,
    pub(crate) num_hidden_layers: usize,
    pub(crate) num_attention_heads: usize,
    pub(crate) num_key_value_heads: usize,
    pub(crate) vocab_size: usize,
    pub(crate) max_position_embeddings: usize,
    pub(crate) rms_norm_eps: f32,
    pub(crate) rope_theta: f32,
    #[serde(default)]
    pub(crate) tie_word_embeddings: bool,
    /// Despite its name, 0 marks the layers that have no rotary positions.
    #[serde(default)]
    pub(crate) no_rope_layers: Vec<u8>,
    pub(crate) attention_multiplier: Option<f32>,
    pub(crate) embedding_multiplier: Option<f32>,
    pub(crate) residual_multiplier: Option<f32>,
    pub(crate) logits_scaling: Option<f32>,
    head_dim: Option<usize>,
}

impl Shape {
    /// Refuses a model that would load but give wrong results.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let config: serde_json::Value = read_json(path)?;
        let kind = config["model_type"].as_str().unwrap_or("unknown");
        if !["smollm3", "llama", "granite"].contains(&kind) {
            return Err(Error::Unusable(format!(
                "its architecture is `{kind}`, and only `smollm3`, `llama` and `granite` can be embedded"
            )));
        }
        for key in ["rope_scaling", "attention_bias", "mlp_bias", "use_sliding_window", "quantization_config"]
        {
            if !config[key].is_null() && config[key] != false {
                return Err(Error::Unusable(format!("it sets `{key}`, which is not supported")));
            }
        }
        let shape: Self = read_json(path)?;
        let (heads, shared) = (shape.num_attention_heads, shape.num_key_value_heads);
        let sound = [shape.hidden_size, shape.intermediate_size, shape.num_hidden_layers, shape.vocab_size]
            .iter()
            .chain([&heads, &shared])
            .all(|size| (1..1 << 20).contains(size))
            && heads.is_multiple_of(shared)
            && [64, MAX_HEAD].contains(&shape.head())
            && [shape.hidden_size, shape.intermediate_size].iter().all(|size| size.is_multiple_of(64));
        if sound { Ok(shape) } else { Err(Error::Unusable("its layer sizes are not supported".to_owned())) }
    }

    pub(crate) fn head(&self) -> usize {
        self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads)
    }

    pub(crate) fn queries(&self) -> usize {
        self.num_attention_heads * self.head()
    }

    pub(crate) fn keys(&self) -> usize {
        self.num_key_value_heads * self.head()
    }

    /// How many numbers are remembered for each token: every layer's keys and values, then the final state.
    pub(crate) fn memory(&self) -> usize {
        self.num_hidden_layers * 2 * self.keys() + self.hidden_size
    }
}
