//! Samples and n-best lists, against the lattice's probabilities for every short string.

mod common;

use std::collections::HashMap;

use common::*;
use fastrand::Rng;
use seqlattice::*;

/// Untrained; trained; trained with symbol 2 never seen; and with symbol 2 only ever copied.
fn models() -> [EditModel; 4] {
    [(3, 3, 0), (3, 3, 3), (3, 2, 3), (2, 2, 3)].map(|(output_size, seen, steps)| {
        let (model, random) = (symbol_model(3, output_size), &mut Rng::with_seed(1));
        let corpus = symbol_corpus(&model, &(0..12).map(|_| noisy_pair(random, 4, seen)).collect::<Vec<_>>());
        for _ in 0..steps {
            model.em_step(&corpus, &mut run()).unwrap();
        }
        model
    })
}

const INPUTS: [Sequence; 3] = [Sequence::Null, Sequence::Symbols(&[1]), Sequence::Symbols(&[0, 2, 1])];

fn symbols(outputs: &Outputs) -> Vec<Vec<u32>> {
    let copy = |string| if let Sequence::Symbols(symbols) = string { symbols.to_vec() } else { panic!("{string:?}") };
    outputs.iter().map(copy).collect()
}

#[test]
fn samples_pass_a_chi_squared_test_against_the_model() {
    const COUNT: usize = 60_000;
    for (model, input) in models().iter().flat_map(|model| INPUTS.map(|input| (model, input))) {
        let mut seen = HashMap::new();
        for sample in symbols(&model.sample(input, COUNT, 7, &mut run()).unwrap()) {
            *seen.entry(sample).or_insert(0.0) += 1.0;
        }
        // Strings that are too rare to be tested alone share the last bin.
        let mut bins: Vec<(f64, f64)> = all_strings(3, 5)
            .iter()
            .map(|y| (seen.get(y).copied().unwrap_or(0.0), model.prob(input, &y[..]).unwrap() * COUNT as f64))
            .inspect(|&(found, expected)| assert!(expected > 0.0 || found == 0.0))
            .filter(|&(_, expected)| expected >= 10.0)
            .collect();
        bins.push(bins.iter().fold((COUNT as f64, COUNT as f64), |rest, bin| (rest.0 - bin.0, rest.1 - bin.1)));
        let statistic: f64 = bins.iter().map(|(found, expected)| (found - expected).powi(2) / expected).sum();
        let freedom = bins.len() as f64 - 1.0;
        assert!(freedom >= 3.0 && statistic < freedom + 5.0 * (2.0 * freedom).sqrt(), "{statistic} on {freedom}");
    }
}

#[test]
fn a_seed_fixes_the_samples_whatever_the_threads_or_the_count() {
    let model = &models()[1];
    let draw = |count, seed, threads| {
        symbols(&model.sample(INPUTS[2], count, seed, &mut Execution { threads, ..run() }).unwrap())
    };
    assert_eq!(draw(30_000, 1, 3)[..2500], draw(2500, 1, 1));
    assert_ne!(draw(100, 1, 1), draw(100, 2, 1));
}

#[test]
fn the_best_outputs_are_those_of_enumeration() {
    for (model, input) in models().iter().flat_map(|model| INPUTS.map(|input| (model, input))) {
        let mut expected: Vec<f64> = all_strings(3, 7).iter().map(|y| model.log_prob(input, &y[..]).unwrap()).collect();
        expected.sort_by(|a, b| b.total_cmp(a));
        let best = model.best_outputs(input, 20, 0, &mut run()).unwrap();
        assert_all_close(&best.log_probs, &expected[..20], 1e-9);
        let mut outputs = symbols(&best.outputs);
        for (output, &log_prob) in outputs.iter().zip(&best.log_probs) {
            assert_eq!(model.log_prob(input, &output[..]).unwrap(), log_prob);
        }
        outputs.sort();
        assert!(outputs.windows(2).all(|pair| pair[0] != pair[1]));
    }
}

#[test]
fn text_is_generated_in_the_learned_script_at_any_length() {
    let model = text_model();
    let pairs = [("abbabaab".repeat(4), "αββαβααβ".repeat(4)), ("bab".repeat(9), "βαβ".repeat(9))];
    let pairs = pairs.each_ref().map(|(input, output)| (input.as_str(), output.as_str())).repeat(30);
    model.train(&text_corpus(&model, &pairs), None, &Default::default(), &mut run()).unwrap();
    let (input, literal) = ("abb".repeat(200), "αββ".repeat(200));
    let best = model.best_outputs(&*input, 2, 0, &mut run()).unwrap();
    assert!(best.log_probs[0] >= model.log_prob(&*input, &*literal).unwrap());
    assert_eq!(best.outputs.texts().filter(|text| text.starts_with("αββαββ")).count(), 2);
    let samples = model.sample("baab", 100, 0, &mut run()).unwrap();
    assert!(samples.texts().filter(|text| text.starts_with("βααβ")).count() > 50);
}

#[test]
fn extreme_requests_end_quickly() {
    assert_refused(text_model().sample("a", 1, 0, &mut run()), "no symbols to write");
    assert_refused(text_model().best_outputs("a", 1, 0, &mut run()), "no symbols to write");
    let huge = symbol_model(MAX_ALPHABET_SIZE, MAX_ALPHABET_SIZE);
    assert_refused(huge.sample(INPUTS[1], usize::MAX, 0, &mut run()), "the limit is");
    assert_refused(huge.best_outputs(INPUTS[1], usize::MAX, 0, &mut run()), "the limit is");
    assert_eq!(huge.sample(INPUTS[2], 100, 0, &mut run()).unwrap().count(), 100);
    assert_eq!(huge.best_outputs(INPUTS[2], 30, 0, &mut run()).unwrap().log_probs.len(), 30);
    assert_eq!(huge.best_outputs(INPUTS[2], 0, 0, &mut run()).unwrap().log_probs.len(), 0);
    let restless = EditModel::new(&EditModelOptions { kind: EditModelKind::Baseline, ..symbol_options(1, 1) }).unwrap();
    assert_eq!(restless.best_outputs(Sequence::Null, 3, 0, &mut run()).unwrap().log_probs.len(), 3);
}
