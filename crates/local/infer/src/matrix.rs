//! Matrices of 8-bit weights, and their products with 8-bit inputs.
//!
//! Both sides are first turned by the same Hadamard rotation. It leaves their product unchanged and spreads the
//! outliers that a transformer's activations have, so one scale can serve a long block with little loss.

use rayon::prelude::*;

use crate::simd::{self, Inputs, PANEL, ROUNDER, Step, vectorised};

const MAX_BLOCK: usize = 256;

/// Panels of rows; in each, blocks of columns; in each, its steps and then its rows' scales.
#[derive(Clone, Copy, Debug)]
pub struct Matrix {
    pub rows: usize,
    pub columns: usize,
}

impl Matrix {
    fn block(self) -> usize {
        MAX_BLOCK.min(1 << self.columns.trailing_zeros())
    }

    fn panel_steps(self) -> usize {
        self.columns / 4 + self.columns / self.block()
    }

    pub fn bytes(self) -> usize {
        self.rows.div_ceil(PANEL) * self.panel_steps() * size_of::<Step>()
    }

    /// `read` fills in the row that it is asked for.
    pub fn pack(self, read: impl Fn(usize, &mut [f32]) + Sync) -> Vec<u8> {
        let block = self.block();
        let mut packed = vec![0; self.bytes()];
        let panels = packed.as_chunks_mut::<{ size_of::<Step>() }>().0.par_chunks_mut(self.panel_steps());
        panels.enumerate().for_each(|(panel, steps)| {
            let mut values = vec![0.0; self.columns];
            for row in 0..PANEL.min(self.rows - panel * PANEL) {
                read(panel * PANEL + row, &mut values);
                for (values, steps) in values.chunks(block).zip(steps.chunks_mut(block / 4 + 1)) {
                    let mut bytes = [0; MAX_BLOCK];
                    let (scale, _) = quantise(values, &mut bytes[..block]);
                    for (step, word) in steps.iter_mut().zip(bytes[..block].as_chunks::<4>().0) {
                        step.as_chunks_mut().0[row] = word.map(|byte| byte as u8 ^ 0x80);
                    }
                    steps[block / 4].as_chunks_mut().0[row] = scale.to_ne_bytes();
                }
            }
        });
        packed
    }

    pub fn unpack_row(self, packed: &[u8], row: usize) -> Vec<f32> {
        let block = self.block();
        let steps: &[Step] = &packed.as_chunks().0[row / PANEL * self.panel_steps()..][..self.panel_steps()];
        let mut values = Vec::with_capacity(self.columns);
        for steps in steps.chunks(block / 4 + 1) {
            let word = |step: &Step| step.as_chunks::<4>().0[row % PANEL];
            let scale = f32::from_ne_bytes(word(&steps[block / 4])) / (block as f32).sqrt();
            let bytes = steps[..block / 4].iter().flat_map(word);
            let rotated: Vec<f32> = bytes.map(|byte| (f32::from(byte) - 128.0) * scale).collect();
            values.extend_from_slice(&rotate(&rotated)[..block]);
        }
        values
    }

    /// Multiplies the input of each of `tokens` tokens.
    pub fn times(self, packed: &[u8], tokens: usize, input: impl Fn(usize) -> Vec<f32> + Sync) -> Product {
        let block = self.block();
        let blocks = self.columns / block;
        let quantised: Vec<(Vec<i8>, Vec<_>)> = (0..tokens)
            .into_par_iter()
            .with_min_len(2)
            .map(|token| {
                let (values, mut bytes) = (input(token), vec![0; self.columns]);
                let scales =
                    values.chunks(block).zip(bytes.chunks_mut(block)).map(|(v, b)| quantise(v, b)).collect();
                (bytes, scales)
            })
            .collect();
        let (mut bytes, mut scales) = (Vec::with_capacity(tokens * self.columns), Vec::new());
        for at in 0..blocks {
            for token in &quantised {
                bytes.extend_from_slice(&token.0[at * block..][..block]);
                scales.push(token.1[at]);
            }
        }
        let words = bytes.as_chunks::<4>().0;
        let panels = packed[..self.bytes()].as_chunks().0.par_chunks(self.panel_steps());
        let panels = panels.map(|steps: &[Step]| {
            let mut sums = vec![[0.0; PANEL]; tokens];
            let inputs = words.chunks(tokens * block / 4).zip(scales.chunks(tokens));
            for (steps, (words, scales)) in steps.chunks(block / 4 + 1).zip(inputs) {
                let rows = bytemuck::cast(steps[block / 4]);
                simd::multiply(&steps[..block / 4], &rows, Inputs { words, scales }, &mut sums);
            }
            sums
        });
        Product { panels: panels.collect(), rows: self.rows }
    }
}

pub struct Product {
    panels: Vec<Vec<[f32; PANEL]>>,
    rows: usize,
}

impl Product {
    pub fn of(&self, token: usize) -> Vec<f32> {
        let mut values = Vec::with_capacity(self.panels.len() * PANEL);
        for panel in &self.panels {
            values.extend_from_slice(&panel[token]);
        }
        values.truncate(self.rows);
        values
    }
}

/// Rotates a block and rounds it to bytes. Gives their scale and their sum.
fn quantise(values: &[f32], bytes: &mut [i8]) -> (f32, i32) {
    vectorised(
        #[inline(always)]
        || {
            let rotated = &rotate(values)[..values.len()];
            let (mut largest, mut sum) = (0, 0);
            for value in rotated {
                largest = value.abs().to_bits().max(largest);
            }
            let scale = f32::from_bits(largest).max(1e-20) / 127.0;
            let inverse = 1.0 / scale;
            for (byte, value) in bytes.iter_mut().zip(rotated) {
                *byte = (value * inverse + ROUNDER).to_bits() as i8;
                sum += i32::from(*byte);
            }
            (scale / (values.len() as f32).sqrt(), sum)
        },
    )
}

/// The Walsh-Hadamard transform, which lengthens a vector by the square root of its size.
#[inline(always)]
fn rotate(values: &[f32]) -> [f32; MAX_BLOCK] {
    let size = values.len();
    let mut buffers = [[0.0; MAX_BLOCK]; 2];
    let [mut from, mut to] = buffers.each_mut();
    from[..size].copy_from_slice(values);
    for _ in 0..size.trailing_zeros() {
        let (sums, differences) = to[..size].split_at_mut(size / 2);
        for (([a, b], sum), difference) in from[..size].as_chunks().0.iter().zip(sums).zip(differences) {
            (*sum, *difference) = (a + b, a - b);
        }
        std::mem::swap(&mut from, &mut to);
    }
    *from
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noise(seed: usize, count: usize) -> Vec<f32> {
        (0..count).map(|at| (((seed * 7717 + at) as f64).powi(2) * 0.618).sin() as f32).collect()
    }

    fn error(got: &[f32], expected: &[f32]) -> f32 {
        assert_eq!(got.len(), expected.len());
        let off: f32 = got.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
        (off / expected.iter().map(|value| value * value).sum::<f32>()).sqrt()
    }

    #[test]
    fn products_are_close_even_with_outliers() {
        for matrix in [Matrix { rows: 70, columns: 576 }, Matrix { rows: 128, columns: 1024 }] {
            let row = |row| noise(row, matrix.columns);
            let packed = matrix.pack(|at, values| values.copy_from_slice(&row(at)));
            assert!(error(&matrix.unpack_row(&packed, 69), &row(69)) < 0.01);
            let input = |token: usize| {
                let mut values = row(1000 + token);
                values[token] = 300.0;
                values
            };
            let product = matrix.times(&packed, 8, input);
            for token in 0..8 {
                let dot = |at| row(at).iter().zip(input(token)).map(|(a, b)| a * b).sum();
                assert!(error(&product.of(token), &(0..matrix.rows).map(dot).collect::<Vec<_>>()) < 0.02);
            }
        }
    }
}
