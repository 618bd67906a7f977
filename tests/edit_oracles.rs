//! The edit model against independent answers: Parma's numbers, a naive twin, and enumeration.

mod common;

use common::naive_edit::NaiveEditModel;
use common::*;
use fastrand::Rng;
use proptest::prelude::*;
use seqlattice::*;

fn fixture_pairs() -> Vec<WeightedPair> {
    let pair = |line: &str| {
        let fields: Vec<&str> = line.split('\t').collect();
        (letters(fields[0].trim_start_matches("\\N")), letters(fields[1]), fields[2].parse().unwrap())
    };
    include_str!("fixtures/pairs.tsv").lines().map(pair).collect()
}

#[test]
fn scores_match_parma_before_and_after_training() {
    let pairs = fixture_pairs();
    for line in include_str!("fixtures/parma-scores.txt").lines() {
        let (name, numbers) = line.split_once(' ').unwrap();
        let numbers: Vec<f64> = numbers.split(' ').map(|number| number.parse().unwrap()).collect();
        for mut execution in every_level() {
            let kind = if name == "baseline" { EditModelKind::Baseline } else { EditModelKind::Backoff };
            let model =
                EditModel::new(&EditModelOptions { kind, ..symbol_options(numbers[0] as u32, numbers[1] as u32) })
                    .unwrap();
            if name == "train" {
                let (inputs, outputs) = sides(&pairs);
                let corpus = EditCorpus::new(&model, &inputs[..], &outputs[..], None).unwrap();
                let options = EditTrainOptions { max_iterations: 25, ..Default::default() };
                model.train(&corpus, None, &options, &mut execution).unwrap();
            }
            for _ in 0..numbers[2] as usize {
                model.em_step(&symbol_corpus(&model, &pairs), &mut execution).unwrap();
            }
            assert_all_close(&scores(&model, &pairs, &mut execution), &numbers[3..], 1e-12);
        }
    }
}

/// Trains both on `pairs`, at every level, and compares likelihoods and then the scores of `pairs` and `probes`.
fn assert_matches_twin(options: &EditModelOptions, pairs: &[WeightedPair], probes: &[WeightedPair], steps: usize) {
    let mut twin = NaiveEditModel::new(EditModel::new(options).unwrap().info().output_size, options.smoothing);
    let likelihoods: Vec<f64> = (0..steps).map(|_| twin.em_step(pairs)).collect();
    let all = [pairs, probes].concat();
    let expected: Vec<f64> = all.iter().map(|(x, y, _)| twin.log_prob(x, y)).collect();
    for mut execution in every_level() {
        let model = EditModel::new(options).unwrap();
        let corpus = symbol_corpus(&model, pairs);
        for &likelihood in &likelihoods {
            assert_close(model.log_likelihood(&corpus, &mut execution).unwrap(), likelihood, 1e-10);
            assert_close(model.em_step(&corpus, &mut execution).unwrap(), likelihood, 1e-10);
        }
        let batch = scores(&model, &all, &mut execution);
        assert_all_close(&batch, &expected, 1e-10);
        let alone: Vec<f64> = all.chunks(1).map(|pair| scores(&model, pair, &mut execution)[0]).collect();
        assert_eq!(alone, batch, "a score must not depend on its batch");
    }
}

fn pairs(size: u32, longest: usize) -> impl Strategy<Value = Vec<WeightedPair>> {
    let string = move || prop::collection::vec(0..size, 0..=longest);
    prop::collection::vec((string(), string(), 0.01..20.0), 1..24)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn short_pairs_match_the_twin(train in pairs(4, 9), probes in pairs(6, 9), smoothing in 0.01..10.0) {
        assert_matches_twin(&EditModelOptions { smoothing, ..symbol_options(6, 6) }, &train, &probes, 2);
    }
}

#[test]
fn sparse_alphabets_match_the_twin() {
    let mut random = Rng::with_seed(2);
    // Symbols this far apart are past the direct lookup table, too.
    let spread = |(x, y, weight): WeightedPair| {
        (x.iter().map(|s| s * 997).collect(), y.iter().map(|s| s * 997).collect(), weight)
    };
    let pairs: Vec<_> =
        (0..330).map(|k| spread(noisy_pair(&mut random, if k < 2 { 70 } else { k % 4 }, 3000))).collect();
    assert_matches_twin(&symbol_options(3_000_000, 3_000_000), &pairs[..300], &pairs[300..], 2);
}

#[test]
fn long_and_uneven_pairs_match_the_twin() {
    let mut random = Rng::with_seed(3);
    let mut unrelated = |x, y| (noisy_pair(&mut random, x, 20).0, noisy_pair(&mut random, y, 20).0, 1.5);
    let mut pairs = [(0, 900), (900, 0), (5, 800), (700, 7), (8, 330), (15, 300), (16, 49), (340, 40)]
        .map(|(x, y)| unrelated(x, y))
        .to_vec();
    pairs.push(noisy_pair(&mut random, 100, 20));
    assert_matches_twin(&symbol_options(26, 26), &pairs, &[(vec![24; 9], vec![24; 400], 1.0)], 2);
}

#[test]
fn pairs_too_improbable_for_plain_doubles_match_the_twin() {
    let mut random = Rng::with_seed(4);
    let pairs: Vec<_> = (0..9).map(|k| (vec![k; 3], (0..40 + 5 * k).map(|_| random.u32(..9)).collect(), 1.0)).collect();
    let probes: Vec<_> = (0..9).map(|k| (vec![k; 20], vec![77; 40 + k as usize], 1.0)).collect();
    let options = EditModelOptions { smoothing: 1e-6, ..symbol_options(MAX_ALPHABET_SIZE, MAX_ALPHABET_SIZE) };
    assert_matches_twin(&options, &pairs, &probes, 1);
}

#[test]
fn symbols_that_only_a_copy_can_write_match_the_twin() {
    let long = ([vec![3], vec![0; 700], vec![3, 1]].concat(), vec![0, 3, 1, 1], 1.0);
    let pairs = [(letters("acdb"), letters("cdab"), 2.0), (letters("dd"), letters("bd"), 1.0), long];
    let probes =
        [(letters("ab"), letters("c"), 1.0), (vec![0; 400], letters("ad"), 1.0), (letters("ee"), letters("e"), 1.0)];
    assert_matches_twin(&symbol_options(5, 2), &pairs, &probes, 2);
}

#[test]
fn probabilities_of_all_outputs_sum_to_one() {
    let model = symbol_model(2, 2);
    let pairs =
        [("ab", "ab"), ("ba", "b"), ("a", "b"), ("", ""), ("bb", "bb")].map(|(x, y)| (letters(x), letters(y), 50.0));
    let corpus = symbol_corpus(&model, &pairs);
    (0..4).for_each(|_| drop(model.em_step(&corpus, &mut run())));
    for input in all_strings(2, 2) {
        let total: f64 = all_strings(2, 13).iter().map(|output| model.prob(&input[..], &output[..]).unwrap()).sum();
        assert_close(total, 1.0, 1e-6);
    }
}
