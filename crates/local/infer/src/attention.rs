//! Attention of sixteen queries at a time, each over its own path through the tree of cached tokens.

use crate::shape::MAX_HEAD;
use crate::simd::{exp, vectorised};

pub const LANES: usize = 16;
/// One number for each query.
pub type Lanes = [f32; LANES];
/// Keys that are handled together.
const GROUP: usize = 8;

/// A token's key and then its value, as bfloat16, and a bit for each query that may see it.
pub type Seen<'a> = (&'a [u16], u16);

#[inline(always)]
pub fn widen(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

#[inline(always)]
pub fn narrow(value: f32) -> u16 {
    (value.to_bits().wrapping_add(0x8000) >> 16) as u16
}

/// `queries` and the result have one entry for each dimension of the head.
pub fn attend(queries: &[Lanes], seen: &[Seen]) -> Vec<Lanes> {
    let head = queries.len().min(MAX_HEAD);
    let mut weights = vec![[[0.0; LANES]; GROUP]; seen.len().div_ceil(GROUP)];
    let mut mixed = vec![[0.0; LANES]; head];
    let mut wide = [[0.0; MAX_HEAD]; GROUP];
    for (group, scores) in seen.chunks(GROUP).zip(&mut weights) {
        load(group, 0, head, &mut wide);
        score(&queries[..head], &wide, &mut scores[..group.len()]);
    }
    let totals = soften(weights.as_flattened_mut(), seen);
    for (group, weights) in seen.chunks(GROUP).zip(&weights) {
        load(group, head, head, &mut wide);
        mix(weights, &wide, &mut mixed);
    }
    for lanes in &mut mixed {
        lanes.iter_mut().zip(totals).for_each(|(value, total)| *value /= total);
    }
    mixed
}

fn load(group: &[Seen], from: usize, head: usize, wide: &mut [[f32; MAX_HEAD]; GROUP]) {
    vectorised(
        #[inline(always)]
        || {
            for ((memory, _), wide) in group.iter().zip(wide) {
                let parts = memory[from..from + head].as_chunks::<64>().0;
                for (wide, part) in wide.as_chunks_mut::<64>().0.iter_mut().zip(parts) {
                    let part = *part;
                    for at in 0..64 {
                        wide[at] = widen(part[at]);
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn add_scaled(mut sums: Lanes, values: &Lanes, factor: f32) -> Lanes {
    for lane in 0..LANES {
        sums[lane] = values[lane].mul_add(factor, sums[lane]);
    }
    sums
}

fn score(queries: &[Lanes], keys: &[[f32; MAX_HEAD]; GROUP], scores: &mut [Lanes]) {
    vectorised(
        #[inline(always)]
        || {
            for (part, queries) in (0..MAX_HEAD / 8).zip(queries.as_chunks::<8>().0) {
                let queries = *queries;
                for (score, key) in scores.iter_mut().zip(keys) {
                    let mut sums = *score;
                    for (query, factor) in queries.iter().zip(key.as_chunks::<8>().0[part]) {
                        sums = add_scaled(sums, query, factor);
                    }
                    *score = sums;
                    across_lanes();
                }
            }
        },
    );
}

fn mix(weights: &[Lanes; GROUP], values: &[[f32; MAX_HEAD]; GROUP], mixed: &mut [Lanes]) {
    vectorised(
        #[inline(always)]
        || {
            let weights = *weights;
            for (dimension, mixed) in (0..MAX_HEAD).zip(mixed) {
                let mut sums = *mixed;
                for (weight, value) in weights.iter().zip(values) {
                    sums = add_scaled(sums, weight, value[dimension]);
                }
                *mixed = sums;
                across_lanes();
            }
        },
    );
}

/// Keeps the compiler from vectorising the enclosing loop, whose body is already a vector.
#[inline(always)]
fn across_lanes() {
    std::hint::black_box(());
}

/// Turns scores into weights, and gives each query's total.
fn soften(scores: &mut [Lanes], seen: &[Seen]) -> Lanes {
    let scores = &mut scores[..seen.len()];
    vectorised(
        #[inline(always)]
        || {
            let (mut largest, mut totals) = ([-1e30f32; LANES], [0.0; LANES]);
            for (scores, (_, visible)) in scores.iter_mut().zip(seen) {
                let mut lanes = *scores;
                for lane in 0..LANES {
                    lanes[lane] = if u32::from(*visible) & (1 << lane) == 0 { -1e30 } else { lanes[lane] };
                    largest[lane] = if lanes[lane] > largest[lane] { lanes[lane] } else { largest[lane] };
                }
                *scores = lanes;
                across_lanes();
            }
            for scores in scores {
                let mut lanes = *scores;
                for lane in 0..LANES {
                    lanes[lane] = exp(lanes[lane] - largest[lane]);
                    totals[lane] += lanes[lane];
                }
                *scores = lanes;
                across_lanes();
            }
            totals
        },
    )
}
