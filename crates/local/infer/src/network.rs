//! The transformer itself: where each weight lies in the prepared file, and the pass through the layers.

use std::path::Path;

use memmap2::Mmap;
use rayon::prelude::*;

use crate::attention::{LANES, Lanes, Seen, attend, narrow, widen};
use crate::cache::Cache;
use crate::matrix::{Matrix, Product};
use crate::simd::{exp, vectorised};
use crate::{AtPath, Error, Shape, Stop, map_file};

/// One stretch of the prepared file, and the published tensors that it is made from.
pub enum Part {
    Norm(String),
    /// The tensors, each with its number of rows, one below the other.
    Matrix(Matrix, Vec<(String, usize)>),
}

/// A layer's parts, in the order of the file.
#[derive(Clone, Copy)]
enum InLayer {
    AttentionNorm,
    Attention,
    AttentionOut,
    FeedNorm,
    Feed,
    FeedOut,
}

const IN_LAYER: usize = 6;

/// The layers, the final norm, the embeddings and, unless they serve for it, the output matrix.
pub fn parts(shape: &Shape) -> Vec<Part> {
    let (hidden, inner, queries, keys) =
        (shape.hidden_size, shape.intermediate_size, shape.queries(), shape.keys());
    let matrix = |prefix: &str, columns, tensors: &[(&str, usize)]| {
        let rows = tensors.iter().map(|(_, rows)| rows).sum();
        let tensors = tensors.iter().map(|(name, rows)| (format!("{prefix}{name}.weight"), *rows));
        Part::Matrix(Matrix { rows, columns }, tensors.collect())
    };
    let mut parts = Vec::new();
    for layer in 0..shape.num_hidden_layers {
        let at = format!("model.layers.{layer}.");
        let (attention, feed) = (format!("{at}self_attn."), format!("{at}mlp."));
        parts.extend([
            Part::Norm(format!("{at}input_layernorm.weight")),
            matrix(&attention, hidden, &[("q_proj", queries), ("k_proj", keys), ("v_proj", keys)]),
            matrix(&attention, queries, &[("o_proj", hidden)]),
            Part::Norm(format!("{at}post_attention_layernorm.weight")),
            matrix(&feed, hidden, &[("gate_proj", inner), ("up_proj", inner)]),
            matrix(&feed, inner, &[("down_proj", hidden)]),
        ]);
    }
    parts.push(Part::Norm("model.norm.weight".to_owned()));
    parts.push(matrix("model.", hidden, &[("embed_tokens", shape.vocab_size)]));
    if !shape.tie_word_embeddings {
        parts.push(matrix("", hidden, &[("lm_head", shape.vocab_size)]));
    }
    parts
}

pub struct Network {
    pub shape: Shape,
    file: Mmap,
    /// Each part's offset and size. A norm counts as one row.
    parts: Vec<(usize, Matrix)>,
}

impl Network {
    pub fn open(shape: Shape, path: &Path) -> Result<Self, Error> {
        let file = map_file(path)?;
        let mut end = 0;
        let placed = parts(&shape).into_iter().map(|part| {
            let (matrix, bytes) = match part {
                Part::Norm(_) => (Matrix { rows: 1, columns: shape.hidden_size }, 4 * shape.hidden_size),
                Part::Matrix(matrix, _) => (matrix, matrix.bytes()),
            };
            end += bytes;
            (end - bytes, matrix)
        });
        let parts = placed.collect();
        if file.len() != end {
            return Err("it is damaged; delete its folder to have it made again").at(path);
        }
        Ok(Self { shape, file, parts })
    }

    /// Brings the weights into memory, so that the first answer does not wait for the disk.
    pub fn touch(&self) {
        std::hint::black_box(self.file.iter().step_by(4096).fold(0, |all, byte| all ^ byte));
    }

    fn times(&self, part: usize, tokens: usize, input: impl Fn(usize) -> Vec<f32> + Sync) -> Product {
        let (offset, matrix) = self.parts[part];
        matrix.times(&self.file[offset..], tokens, input)
    }

    fn normalised(&self, part: usize, state: &[f32]) -> Vec<f32> {
        let weights: &[f32] = bytemuck::cast_slice(&self.file[self.parts[part].0..][..size_of_val(state)]);
        let mut squares = [0.0; LANES];
        for values in state.as_chunks::<LANES>().0 {
            squares.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * value);
        }
        let scale =
            (squares.iter().sum::<f32>() / state.len() as f32 + self.shape.rms_norm_eps).sqrt().recip();
        state.iter().zip(weights).map(|(value, weight)| value * scale * weight).collect()
    }

    /// Reads these nodes, whose ancestors are read already or among them, and fills in their memory.
    pub fn read(&self, cache: &mut Cache, batch: &[usize], stop: Stop) -> Result<(), Error> {
        let shape = &self.shape;
        let (count, head, last_norm) = (batch.len(), shape.head(), shape.num_hidden_layers * IN_LAYER);
        let sharing = shape.num_attention_heads / shape.num_key_value_heads;
        let readers: Vec<usize> = batch.iter().flat_map(|&node| std::iter::repeat_n(node, sharing)).collect();
        let visible: Vec<_> =
            readers.par_chunks(LANES).map(|lanes| cache.visible(lanes.iter().copied())).collect();
        let turns: Vec<_> = batch.iter().map(|&node| self.turns(cache.nodes[node].position)).collect();
        let mut states: Vec<_> = batch.iter().map(|&node| self.embedding(cache.nodes[node].token)).collect();
        batch.iter().for_each(|&node| cache.nodes[node].memory.reserve_exact(shape.memory()));

        for layer in 0..shape.num_hidden_layers {
            if stop() {
                batch.iter().for_each(|&node| cache.nodes[node].memory = Vec::new());
                return Err(Error::Stopped);
            }
            let part = |part: InLayer| layer * IN_LAYER + part as usize;
            let projected = self.times(part(InLayer::Attention), count, |token| {
                self.normalised(part(InLayer::AttentionNorm), &states[token])
            });
            let mut queries = Vec::with_capacity(count);
            for (token, &node) in batch.iter().enumerate() {
                let mut all = projected.of(token);
                if shape.no_rope_layers.get(layer) != Some(&0) {
                    all[..shape.queries() + shape.keys()]
                        .chunks_mut(head)
                        .for_each(|head| turn(head, &turns[token]));
                }
                let (keys, values) = all[shape.queries()..].split_at(shape.keys());
                for half in keys.chunks(head).zip(values.chunks(head)).flat_map(<[_; 2]>::from) {
                    cache.nodes[node].memory.extend(half.iter().map(|value| narrow(*value)));
                }
                queries.push(all);
            }
            let mixed = self.attention(cache, layer, &queries, &visible);
            let attended = self.times(part(InLayer::AttentionOut), count, |token| {
                let mut values = Vec::with_capacity(shape.queries());
                for query in 0..shape.num_attention_heads {
                    let reader = token * sharing + query % sharing;
                    let lanes = &mixed[query / sharing * visible.len() + reader / LANES];
                    values.extend(lanes.iter().map(|lanes| lanes[reader % LANES]));
                }
                values
            });
            self.add(&mut states, &attended);
            let widened = self.times(part(InLayer::Feed), count, |token| {
                self.normalised(part(InLayer::FeedNorm), &states[token])
            });
            self.add(
                &mut states,
                &self.times(part(InLayer::FeedOut), count, |token| gated(widened.of(token))),
            );
        }
        for (state, &node) in states.iter().zip(batch) {
            cache.nodes[node].memory.extend(self.normalised(last_norm, state).into_iter().map(narrow));
        }
        Ok(())
    }

    /// For each shared head, and each group of readers within it.
    fn attention(
        &self,
        cache: &Cache,
        layer: usize,
        queries: &[Vec<f32>],
        visible: &[Vec<(usize, u16)>],
    ) -> Vec<Vec<Lanes>> {
        let (head, shared) = (self.shape.head(), self.shape.num_key_value_heads);
        let sharing = self.shape.num_attention_heads / shared;
        let scale = self.shape.attention_multiplier.unwrap_or((head as f32).sqrt().recip());
        let attend_group = |task: usize| {
            let (key_head, group) = (task / visible.len(), task % visible.len());
            let mut lanes = vec![[0.0; LANES]; head];
            for (lane, reader) in (group * LANES..queries.len() * sharing).take(LANES).enumerate() {
                let query = &queries[reader / sharing][(key_head * sharing + reader % sharing) * head..];
                lanes.iter_mut().zip(query).for_each(|(lanes, value)| lanes[lane] = value * scale);
            }
            let from = (layer * shared + key_head) * 2 * head;
            let seen = visible[group].iter().map(|&(node, bits)| (&cache.nodes[node].memory[from..], bits));
            attend(&lanes, &seen.collect::<Vec<Seen>>())
        };
        (0..shared * visible.len()).into_par_iter().map(attend_group).collect()
    }

    /// The score of every token that could follow each of these nodes.
    pub fn logits(&self, cache: &Cache, nodes: &[usize]) -> Vec<Vec<f32>> {
        let from = self.shape.memory() - self.shape.hidden_size;
        let scale = self.shape.logits_scaling.unwrap_or(1.0);
        let product = self.times(self.parts.len() - 1, nodes.len(), |at| {
            cache.nodes[nodes[at]].memory[from..].iter().map(|bits| widen(*bits) / scale).collect()
        });
        (0..nodes.len()).map(|at| product.of(at)).collect()
    }

    fn embedding(&self, token: u32) -> Vec<f32> {
        let (offset, matrix) = self.parts[self.shape.num_hidden_layers * IN_LAYER + 1];
        let scale = self.shape.embedding_multiplier.unwrap_or(1.0);
        matrix.unpack_row(&self.file[offset..], token as usize).iter().map(|value| value * scale).collect()
    }

    /// The sine and cosine of the angle by which each pair of a head's dimensions is turned at `position`.
    fn turns(&self, position: usize) -> Vec<(f32, f32)> {
        let pairs = self.shape.head() / 2;
        let angle = |pair| position as f32 * self.shape.rope_theta.powf(-(pair as f32) / pairs as f32);
        (0..pairs).map(|pair| angle(pair).sin_cos()).collect()
    }

    fn add(&self, states: &mut [Vec<f32>], product: &Product) {
        let scale = self.shape.residual_multiplier.unwrap_or(1.0);
        for (token, state) in states.iter_mut().enumerate() {
            state.iter_mut().zip(product.of(token)).for_each(|(value, change)| *value += change * scale);
        }
    }
}

fn turn(head: &mut [f32], turns: &[(f32, f32)]) {
    let (low, high) = head.split_at_mut(turns.len());
    for ((a, b), (sin, cos)) in low.iter_mut().zip(high).zip(turns) {
        (*a, *b) = (*a * cos - *b * sin, *b * cos + *a * sin);
    }
}

/// SwiGLU: the first half gates the second.
fn gated(mut values: Vec<f32>) -> Vec<f32> {
    let half = values.len() / 2;
    let (gates, inputs) = values.split_at_mut(half);
    vectorised(
        #[inline(always)]
        || {
            for (gate, input) in gates.iter_mut().zip(inputs) {
                *gate = *gate / (1.0 + exp(-*gate)) * *input;
            }
        },
    );
    values.truncate(half);
    values
}
