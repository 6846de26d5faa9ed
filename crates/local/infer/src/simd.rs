//! Vector instructions, chosen at run time, so that one portable binary is fast on every CPU.

/// Rows of a matrix that are multiplied together.
pub const PANEL: usize = 64;
/// Four columns of a panel, row after row, each weight offset by 128.
pub type Step = [u8; 4 * PANEL];

/// One block of columns of every token's input.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    /// Four signed bytes for each step, token after token.
    pub words: &'a [[i8; 4]],
    /// For each token: what its bytes are multiplied by, and their sum.
    pub scales: &'a [(f32, i32)],
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Level {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

fn level() -> Level {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        let wide = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vnni");
        return if wide { Level::Avx512 } else { Level::Avx2 };
    }
    Level::Portable
}

/// Runs `work` compiled for the widest vectors that the CPU has. It must be `#[inline(always)]`.
#[allow(unsafe_code)]
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    match level() {
        Level::Portable => work(),
        // SAFETY: `level` found the features that each function is compiled for.
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => unsafe { x86::with_avx2(work) },
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => unsafe { x86::with_avx512(work) },
    }
}

/// Adds one block of a panel, times each token's inputs, to that token's sums.
pub fn multiply(steps: &[Step], scales: &[f32; PANEL], inputs: Inputs, sums: &mut [[f32; PANEL]]) {
    multiply_at(level(), steps, scales, inputs, sums);
}

#[allow(unsafe_code)]
fn multiply_at(
    most: Level,
    steps: &[Step],
    scales: &[f32; PANEL],
    inputs: Inputs,
    sums: &mut [[f32; PANEL]],
) {
    match if most < level() { most } else { level() } {
        Level::Portable => multiply_portably(steps, scales, inputs, sums),
        // SAFETY: `level` found the features that each function is compiled for.
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => unsafe { x86::multiply_avx2(steps, scales, inputs, sums) },
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => unsafe { x86::multiply_avx512(steps, scales, inputs, sums) },
    }
}

fn multiply_portably(steps: &[Step], scales: &[f32; PANEL], inputs: Inputs, sums: &mut [[f32; PANEL]]) {
    for ((words, (scale, _)), sums) in inputs.words.chunks(steps.len()).zip(inputs.scales).zip(sums) {
        let mut dots = [0i32; PANEL];
        for (step, word) in steps.iter().zip(words) {
            for (dot, weights) in dots.iter_mut().zip(step.as_chunks::<4>().0) {
                // Two products of numbers within ±127 fit in 16 bits.
                let product = |at: usize| i16::from((weights[at] ^ 0x80) as i8) * i16::from(word[at]);
                *dot += i32::from(product(0) + product(1)) + i32::from(product(2) + product(3));
            }
        }
        for ((sum, dot), row) in sums.iter_mut().zip(dots).zip(scales) {
            *sum += dot as f32 * (row * scale);
        }
    }
}

/// `e^x` to about six digits, in a form that the compiler can vectorise.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    let power = x.clamp(-60.0, 60.0) * std::f32::consts::LOG2_E;
    let shifted = power + ROUNDER;
    let rest = power - (shifted - ROUNDER);
    let series = [0.009_618_129, 0.055_504_11, 0.240_226_5, std::f32::consts::LN_2, 1.0];
    let fraction = series.iter().fold(0.001_333_355_8f32, |sum, term| sum.mul_add(rest, *term));
    f32::from_bits(fraction.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// Adding this to a small number leaves the nearest integer in the low bits.
pub const ROUNDER: f32 = 12_582_912.0;

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{Inputs, PANEL, Step};

    #[target_feature(enable = "avx2,fma")]
    pub fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[target_feature(enable = "avx2,fma,avx512f,avx512bw,avx512vl")]
    pub fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[target_feature(enable = "avx2,fma")]
    pub fn multiply_avx2(steps: &[Step], scales: &[f32; PANEL], inputs: Inputs, sums: &mut [[f32; PANEL]]) {
        let (sign, ones) = (_mm256_set1_epi8(-128), _mm256_set1_epi16(1));
        for ((words, (scale, _)), sums) in inputs.words.chunks(steps.len()).zip(inputs.scales).zip(sums) {
            let mut dots = [_mm256_setzero_si256(); 8];
            for (step, word) in steps.iter().zip(words) {
                // The instruction wants one side unsigned, so the inputs' signs move to the weights.
                let input = _mm256_set1_epi32(cast(*word));
                let size = _mm256_abs_epi8(input);
                for (dot, weights) in dots.iter_mut().zip(step.as_chunks::<32>().0) {
                    let signed = _mm256_sign_epi8(_mm256_xor_si256(cast(*weights), sign), input);
                    *dot =
                        _mm256_add_epi32(*dot, _mm256_madd_epi16(_mm256_maddubs_epi16(size, signed), ones));
                }
            }
            for ((sum, dot), rows) in
                sums.as_chunks_mut::<8>().0.iter_mut().zip(dots).zip(scales.as_chunks::<8>().0)
            {
                let scale = _mm256_mul_ps(cast(*rows), _mm256_set1_ps(*scale));
                *sum = cast(_mm256_fmadd_ps(_mm256_cvtepi32_ps(dot), scale, cast(*sum)));
            }
        }
    }

    #[target_feature(enable = "avx512f,avx512vnni")]
    pub fn multiply_avx512(steps: &[Step], scales: &[f32; PANEL], inputs: Inputs, sums: &mut [[f32; PANEL]]) {
        // Six tokens by four vectors of rows fills the registers.
        let groups =
            inputs.words.chunks(6 * steps.len()).zip(inputs.scales.chunks(6)).zip(sums.chunks_mut(6));
        for (index, ((words, token_scales), sums)) in groups.enumerate() {
            let inputs = Inputs { words, scales: token_scales };
            match sums.len() {
                1 => tokens::<1>(steps, scales, inputs, sums, index),
                2 => tokens::<2>(steps, scales, inputs, sums, index),
                3 => tokens::<3>(steps, scales, inputs, sums, index),
                4 => tokens::<4>(steps, scales, inputs, sums, index),
                5 => tokens::<5>(steps, scales, inputs, sums, index),
                _ => tokens::<6>(steps, scales, inputs, sums, index),
            }
        }
    }

    #[target_feature(enable = "avx512f,avx512vnni")]
    fn tokens<const N: usize>(
        steps: &[Step],
        scales: &[f32; PANEL],
        inputs: Inputs,
        sums: &mut [[f32; PANEL]],
        group: usize,
    ) {
        let mut words = [inputs.words; N];
        let mut dots = [[_mm512_setzero_si512(); 4]; N];
        for token in 0..N {
            words[token] = &inputs.words[token * steps.len()..][..steps.len()];
            dots[token] = [_mm512_set1_epi32(-128 * inputs.scales[token].1); 4];
        }
        // Each group of tokens fetches a quarter of the next block, so that memory works while the core does.
        let ahead = size_of_val(steps) + size_of::<Step>() + group % 4 * 64;
        for at in 0..steps.len() {
            _mm_prefetch::<_MM_HINT_T1>(steps[at].as_ptr().wrapping_add(ahead).cast());
            let weights: [__m512i; 4] = cast(steps[at]);
            for token in 0..N {
                let input = _mm512_set1_epi32(cast(words[token][at]));
                for (dot, weights) in dots[token].iter_mut().zip(weights) {
                    *dot = _mm512_dpbusd_epi32(*dot, weights, input);
                }
            }
        }
        let rows: [__m512; 4] = cast(*scales);
        for token in 0..N {
            let scale = _mm512_set1_ps(inputs.scales[token].0);
            for (part, sum) in sums[token].as_chunks_mut::<16>().0.iter_mut().enumerate() {
                let dot = _mm512_cvtepi32_ps(dots[token][part]);
                *sum = cast(_mm512_fmadd_ps(dot, _mm512_mul_ps(rows[part], scale), cast(*sum)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_gives_the_exact_product() {
        #[cfg(target_arch = "x86_64")]
        let levels = [Level::Portable, Level::Avx2, Level::Avx512];
        #[cfg(not(target_arch = "x86_64"))]
        let levels = [Level::Portable];
        // Runs of the extremes, where a 16-bit sum would overflow, among other values.
        let number = |at: usize| [127, -127, (at * 7919 % 255) as i32 - 127][at / 4 % 3];
        let steps: Vec<Step> =
            (0..16).map(|step| std::array::from_fn(|at| (number(step * 256 + at) + 128) as u8)).collect();
        for count in 1..=13 {
            let bytes: Vec<i8> = (0..count * 64).map(|at| number(at) as i8).collect();
            let scales: Vec<_> = bytes
                .chunks(64)
                .map(|token| (0.5, token.iter().map(|byte| i32::from(*byte)).sum()))
                .collect();
            let expected: Vec<[f32; PANEL]> = (bytes.chunks(64))
                .map(|token| {
                    let term = |row: usize, at: usize| {
                        number(at / 4 * 256 + row * 4 + at % 4) * i32::from(token[at])
                    };
                    std::array::from_fn(|row| 1.0 + (0..64).map(|at| term(row, at)).sum::<i32>() as f32)
                })
                .collect();
            for level in levels {
                let mut sums = vec![[1.0; PANEL]; count];
                let inputs = Inputs { words: bytes.as_chunks().0, scales: &scales };
                multiply_at(level, &steps, &[2.0; PANEL], inputs, &mut sums);
                assert_eq!(sums, expected, "{level:?} with {count} tokens");
            }
        }
    }

    #[test]
    fn exp_is_close() {
        for x in (-400..400).map(|tenths| tenths as f32 / 10.0) {
            assert!((exp(x) / x.exp() - 1.0).abs() < 2e-5, "{x}");
        }
    }
}
