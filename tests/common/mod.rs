//! What the tests share: comparisons, a small random source, and naive twins of the two algorithms.

#![allow(dead_code, reason = "each test crate uses a part")]

pub mod naive_chain;
pub mod naive_context;
pub mod naive_crf;
pub mod naive_edit;
pub mod programs;

use seqlattice::{AlphabetOptions, EditCorpus, EditModel, EditModelOptions, Execution, SimdLevel};

/// Agreement to `tolerance`, relative to the larger of 1 and the expected value.
#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    let close =
        found == expected || (expected.is_finite() && (found - expected).abs() <= tolerance * expected.abs().max(1.0));
    assert!(close, "found {found:?}, expected {expected:?}");
}

#[track_caller]
pub fn assert_all_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (&found, &expected) in found.iter().zip(expected) {
        assert_close(found, expected, tolerance);
    }
}

#[track_caller]
pub fn assert_refused<T>(result: seqlattice::Result<T>, words: &str) {
    let Err(error) = result else { panic!("expected an error about {words:?}") };
    assert!(error.to_string().contains(words), "{error:?} does not mention {words:?}");
}

pub fn log_sum(terms: impl IntoIterator<Item = f64>) -> f64 {
    let terms: Vec<f64> = terms.into_iter().collect();
    let top = terms.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if top == f64::NEG_INFINITY { top } else { top + terms.iter().map(|term| (term - top).exp()).sum::<f64>().ln() }
}

pub fn run<'a>() -> Execution<'a> {
    Execution::default()
}

pub fn every_level<'a>() -> impl Iterator<Item = Execution<'a>> {
    SimdLevel::available().into_iter().map(|simd| Execution { simd, ..run() })
}

pub fn symbol_options<'a>(input_size: u32, output_size: u32) -> EditModelOptions<'a> {
    EditModelOptions {
        alphabet: AlphabetOptions::Symbols { input_size, output_size, grows: false },
        ..Default::default()
    }
}

pub fn symbol_model(input_size: u32, output_size: u32) -> EditModel {
    EditModel::new(&symbol_options(input_size, output_size)).unwrap()
}

pub fn text_model() -> EditModel {
    EditModel::new(&EditModelOptions::default()).unwrap()
}

pub fn text_corpus(model: &EditModel, pairs: &[(&str, &str)]) -> EditCorpus {
    let (inputs, outputs): (Vec<&str>, Vec<&str>) = pairs.iter().copied().unzip();
    EditCorpus::new(model, &inputs[..], &outputs[..], None).unwrap()
}

/// `a` is 0, `b` is 1, and so on.
pub fn letters(text: &str) -> Vec<u32> {
    text.bytes().map(|letter| u32::from(letter - b'a')).collect()
}

/// An input, an output and a weight.
pub type WeightedPair = (Vec<u32>, Vec<u32>, f64);

pub fn sides(pairs: &[WeightedPair]) -> (Vec<&[u32]>, Vec<&[u32]>) {
    pairs.iter().map(|(input, output, _)| (&input[..], &output[..])).unzip()
}

pub fn symbol_corpus(model: &EditModel, pairs: &[WeightedPair]) -> EditCorpus {
    let ((inputs, outputs), weights) = (sides(pairs), pairs.iter().map(|pair| pair.2).collect::<Vec<_>>());
    EditCorpus::new(model, &inputs[..], &outputs[..], Some(&weights)).unwrap()
}

pub fn scores(model: &EditModel, pairs: &[WeightedPair], execution: &mut Execution) -> Vec<f64> {
    let ((inputs, outputs), mut scores) = (sides(pairs), vec![0.0; pairs.len()]);
    model.log_prob_batch(&inputs[..], &outputs[..], &mut scores, execution).unwrap();
    scores
}

/// An input of random symbols, and an output that is a noisy copy of it.
pub fn noisy_pair(random: &mut fastrand::Rng, length: usize, size: u32) -> WeightedPair {
    let input: Vec<u32> = (0..length).map(|_| random.u32(..size)).collect();
    let edit = |&symbol: &u32| match random.u8(..12) {
        0 => vec![],
        1 => vec![random.u32(..size)],
        2 => vec![symbol, random.u32(..size)],
        _ => vec![symbol],
    };
    let output = input.iter().flat_map(edit).collect();
    (input, output, 1.0)
}

/// Every string of at most `longest` symbols.
pub fn all_strings(size: u32, longest: usize) -> Vec<Vec<u32>> {
    let mut strings = vec![vec![]];
    let mut next = 0;
    while strings[next].len() < longest {
        let stem = strings[next].clone();
        strings.extend((0..size).map(|symbol| [&stem[..], &[symbol]].concat()));
        next += 1;
    }
    strings
}
