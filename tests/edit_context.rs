//! The context model: its sums against a naive twin and enumeration, and what it learns.

mod common;

use std::collections::HashMap;

use common::naive_context::{NaiveContext, NaiveCounts};
use common::*;
use fastrand::Rng;
use seqlattice::*;

fn context_model(options: EditModelOptions) -> EditModel {
    EditModel::new(&EditModelOptions { kind: EditModelKind::Context, ..options }).unwrap()
}

/// Noisy copies, with some swaps, some doubled symbols and some unrelated pairs.
fn pairs(seed: u64, count: usize, size: u32) -> Vec<WeightedPair> {
    let random = &mut Rng::with_seed(seed);
    let pair = |k: usize| {
        let (input, mut output, _) = noisy_pair(random, k % 9, size);
        match k % 7 {
            0 if output.len() > 2 => output.swap(1, 2),
            1 if output.len() > 1 => output.insert(1, output[1]),
            2 => output = noisy_pair(random, k % 4, size).0,
            _ => {}
        }
        (input, output, 0.5 + random.f64())
    };
    (0..count).map(pair).collect()
}

fn trained(size: u32) -> EditModel {
    let model = context_model(symbol_options(size, size));
    let corpus = symbol_corpus(&model, &pairs(1, 400, size));
    (0..3).for_each(|_| _ = model.em_step(&corpus, &mut run()).unwrap());
    model
}

fn sequence(input: Option<&[u32]>) -> Sequence<'_> {
    input.map_or(Sequence::Null, Sequence::Symbols)
}

fn symbols_of(outputs: &Outputs) -> Vec<&[u32]> {
    outputs.iter().map(|output| if let Sequence::Symbols(symbols) = output { symbols } else { panic!() }).collect()
}

#[test]
fn scores_and_counts_match_the_naive_twin_at_every_level_and_length() {
    // The larger alphabet has symbols that are too rare for the tables.
    for size in [4, 150] {
        let (model, mut pairs, random) = (trained(size), pairs(2, 43, size), &mut Rng::with_seed(3));
        // Too long for plain doubles, in each direction, and then short enough but too improbable.
        for (rows, columns) in [(400, 3), (2, 400), (9, 318)] {
            pairs.push((noisy_pair(random, rows, size).0, (0..columns).map(|_| random.u32(..size)).collect(), 2.0));
        }
        let (naive, mut counts) = (NaiveContext::from_bytes(&model.to_bytes().unwrap()), NaiveCounts::default());
        let expected: Vec<f64> = pairs.iter().map(|(x, y, w)| naive.log_prob(Some(x), y, *w, &mut counts)).collect();
        for execution in &mut every_level().collect::<Vec<_>>() {
            assert_all_close(&scores(&model, &pairs, execution), &expected, 1e-11);
            let found = model.expected_counts(&symbol_corpus(&model, &pairs), execution).unwrap();
            let found = NaiveCounts::from_bytes(&found.to_bytes().unwrap()).0;
            assert_eq!(found.len(), counts.0.len());
            counts.0.iter().for_each(|(key, counts)| assert_all_close(&found[key], counts, 1e-9));
        }
        let alone: Vec<f64> = pairs.iter().map(|(x, y, _)| model.log_prob(&x[..], &y[..]).unwrap()).collect();
        assert_eq!(alone, scores(&model, &pairs, &mut run()), "a score must not depend on its batch");
        let null = model.log_prob(Sequence::Null, &[1, 2][..]).unwrap();
        assert_close(null, naive.log_prob(None, &[1, 2], 0.0, &mut counts), 1e-11);
    }
}

#[test]
fn the_m_step_follows_the_manual() {
    let model = trained(12);
    let counts = model.expected_counts(&symbol_corpus(&model, &pairs(11, 3000, 12)), &mut run()).unwrap();
    model.apply_counts(&counts).unwrap();
    let counts = NaiveCounts::from_bytes(&counts.to_bytes().unwrap());
    let (kept, expected) = NaiveContext::from_bytes(&model.to_bytes().unwrap()).estimates(&counts);
    assert!(kept.len() > 10_000);
    assert_all_close(&kept, &expected, 1e-11);
}

#[test]
fn a_move_depends_on_the_last_symbol_written() {
    // An x becomes an a or a b at random, and the y after it goes only with the b.
    let model = context_model(Default::default());
    let corpus = text_corpus(&model, &[("xy", "ay"), ("xy", "b")].repeat(200));
    model.train(&corpus, None, &Default::default(), &mut run()).unwrap();
    let [with_a, with_b, crossed] = ["ay", "b", "a"].map(|output| model.prob("xy", output).unwrap());
    assert!(with_a > 0.45 && with_b > 0.45 && crossed < 0.02, "{with_a}, {with_b} and {crossed}");
}

#[test]
fn outputs_sum_to_one_and_samples_and_best_outputs_follow_them() {
    let (model, outputs) = (trained(2), all_strings(2, 15));
    let outputs: Vec<Sequence> = outputs.iter().map(|output| output[..].into()).collect();
    for input in [None, Some(&[][..]), Some(&[0]), Some(&[0, 1]), Some(&[1, 1, 0])] {
        let (input, mut scores) = (sequence(input), vec![0.0; outputs.len()]);
        model.log_prob_matrix(&[input][..], &outputs, &mut scores, &mut run()).unwrap();
        let samples = model.sample(input, 40_000, 5, &mut run()).unwrap();
        let mut shares: HashMap<&[u32], f64> = HashMap::new();
        symbols_of(&samples).into_iter().for_each(|sample| *shares.entry(sample).or_default() += 1.0 / 40_000.0);
        let longer: f64 = shares.iter().filter(|(sample, _)| sample.len() > 15).map(|(_, share)| share).sum();
        let total = log_sum(scores.iter().copied()).exp();
        assert!(total < 1.0 + 1e-12 && total > 0.99 && (total + longer - 1.0).abs() < 1e-3, "{total} + {longer}");
        for (output, score) in all_strings(2, 5).iter().zip(&scores) {
            let (share, p) = (shares.get(&output[..]).copied().unwrap_or(0.0), score.exp());
            assert!((share - p).abs() < 5.0 * (p / 40_000.0).sqrt() + 1e-4, "{output:?}: {share} against {p}");
        }
        scores.sort_by(|a, b| b.total_cmp(a));
        assert_eq!(model.best_outputs(input, 12, 0, &mut run()).unwrap().log_probs, scores[..12]);
    }
}

#[test]
fn an_alignment_spells_the_pair_and_is_one_term_of_its_sum() {
    let model = trained(5);
    for (input, output, _) in pairs(4, 100, 5) {
        let alignment = model.align(&input[..], &output[..], &mut run()).unwrap();
        assert_eq!(alignment.edits.iter().filter_map(|edit| edit.input).collect::<Vec<_>>(), input);
        assert_eq!(alignment.edits.iter().filter_map(|edit| edit.output).collect::<Vec<_>>(), output);
        let sum = model.log_prob(&input[..], &output[..]).unwrap();
        assert!(
            alignment.log_prob <= sum + 1e-12 && alignment.log_prob > sum - (input.len() + output.len() + 1) as f64
        );
    }
}

#[test]
fn shards_threads_and_saving_change_nothing() {
    let (model, pairs, probes) = (trained(30), pairs(5, 6000, 30), pairs(6, 50, 30));
    let after = |counts: &EditCounts| {
        let model = model.clone();
        model.apply_counts(counts).unwrap();
        let found = scores(&model, &probes, &mut run());
        assert_eq!(scores(&EditModel::from_bytes(&model.to_bytes().unwrap()).unwrap(), &probes, &mut run()), found);
        found
    };
    let count = |pairs, threads| {
        model.expected_counts(&symbol_corpus(&model, pairs), &mut Execution { threads, ..run() }).unwrap()
    };
    let whole = count(&pairs, 1);
    assert_eq!(whole.to_bytes().unwrap(), count(&pairs, 3).to_bytes().unwrap());
    let sent = EditCounts::from_bytes(&count(&pairs[..777], 1).to_bytes().unwrap()).unwrap();
    assert_all_close(&after(&EditCounts::merge(&[&count(&pairs[777..], 1), &sent]).unwrap()), &after(&whole), 1e-9);
}

#[test]
fn counts_of_the_other_kind_are_refused() {
    let (context, backoff) = (trained(3), symbol_model(3, 3));
    let corpus = symbol_corpus(&backoff, &pairs(7, 9, 3));
    let [own, other] = [&context, &backoff].map(|model| model.expected_counts(&corpus, &mut run()).unwrap());
    assert_refused(context.apply_counts(&other), "made by a backoff model, but this is a context model");
    assert_refused(backoff.apply_counts(&own), "made by a context model");
    assert_refused(EditCounts::merge(&[&own, &other]), "counts[1] are a backoff model's");
}

#[test]
fn extreme_weights_and_symbols_that_only_a_copy_writes_stay_sound() {
    for weight in [1e-300, MAX_WEIGHT] {
        let model = context_model(symbol_options(4, 2));
        let corpus = symbol_corpus(&model, &[(letters("abdab"), letters("bda"), weight), (vec![], vec![], weight)]);
        model.train(&corpus, None, &Default::default(), &mut run()).unwrap();
        let long = [letters("ba").repeat(200), letters("d"), letters("ab").repeat(30)].concat();
        assert!(model.log_prob(&letters("cdc")[..], &long[..]).unwrap().is_finite());
        assert_eq!(model.log_prob(&letters("cac")[..], &long[..]).unwrap(), f64::NEG_INFINITY);
        assert!(model.em_step(&symbol_corpus(&model, &[(letters("cdc"), long, 1.0)]), &mut run()).unwrap().is_finite());
        assert!(model.log_prob(&letters("cd")[..], &letters("da")[..]).unwrap().is_finite());
        let impossible = symbol_corpus(&model, &[(letters("a"), letters("c"), 1.0)]);
        assert_refused(model.em_step(&impossible, &mut run()), "pair 0 has probability 0");
    }
}

#[test]
fn it_learns_rules_that_need_a_neighbour_and_tells_null_from_empty() {
    let (model, random) = (context_model(Default::default()), &mut Rng::with_seed(8));
    let word = |_| (0..4).map(|_| ["ph", "p", "ha", "a", "o", "t", "ce", "co"][random.usize(..8)]).collect::<String>();
    let words: Vec<String> = (0..300).map(word).collect();
    let spelled: Vec<String> = words.iter().map(|word| word.replace("ph", "f").replace("ce", "se")).collect();
    let mut inputs: Vec<Sequence> = words.iter().map(|word| word.as_str().into()).collect();
    let mut outputs: Vec<Sequence> = spelled.iter().map(|word| word.as_str().into()).collect();
    inputs.extend([Sequence::Null, "".into()].repeat(20));
    outputs.extend([Sequence::from("toto"), "".into()].repeat(20));
    let corpus = EditCorpus::new(&model, &inputs[..], &outputs[..], None).unwrap();
    let report = model.train(&corpus, None, &Default::default(), &mut run()).unwrap();
    assert_eq!(report.stop_reason, StopReason::Converged);

    assert!(model.prob("cophoceptaha", "cofoseptaha").unwrap() > 0.8);
    let [empty, null] = ["".into(), Sequence::Null].map(|input| model.prob(input, "").unwrap());
    // Lengths after the null input are close to geometric, and a mean of 4 leaves about a fifth for the empty output.
    assert!(empty > 0.9 && null < 0.25, "{empty} and {null}");
    let index = EditIndex::new(&model, &["".into(), Sequence::Null][..], None, &mut run()).unwrap();
    let best = |query| index.search(query, &Default::default(), &mut run()).unwrap()[0].position;
    assert_eq!([best(""), best("toto")], [0, 1]);
    let average = |x: char, y: char| model.edit_prob(EditKind::Substitute, Some(x.into()), Some(y.into())).unwrap();
    assert!(average('c', 's') > 0.5 && average('c', 't') < 0.01);
}

#[test]
fn search_gives_what_scoring_every_candidate_gives() {
    for (size, model) in [(6, trained(6)), (150, trained(150)), (6, context_model(symbol_options(6, 6)))] {
        let random = &mut Rng::with_seed(9);
        let mut pairs = pairs(10, 1500, size);
        pairs.extend((0..60).map(|k| noisy_pair(random, 6 + k % 20, size)).chain([(vec![1; 1100], vec![1; 90], 1.0)]));
        let candidates: Vec<Sequence> = pairs.iter().map(|pair| pair.0[..].into()).chain([Sequence::Null]).collect();
        let weights: Vec<f64> = candidates.iter().map(|_| (20.0 * random.f64()).exp()).collect();
        for weights in [None, Some(&weights[..])] {
            let index = EditIndex::new(&model, &candidates[..], weights, &mut run()).unwrap();
            for (k, (_, query, _)) in pairs.iter().enumerate().skip(1470).step_by(2) {
                let execution = &mut every_level().nth(k / 2 % SimdLevel::available().len()).unwrap();
                let mut scores = vec![0.0; candidates.len()];
                model.log_prob_matrix(&candidates[..], &[query[..].into()], &mut scores, execution).unwrap();
                scores.iter_mut().zip(weights.unwrap_or_default()).for_each(|(score, weight)| *score += weight.ln());
                let mut order: Vec<usize> = (0..scores.len()).collect();
                order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
                let by_score = SearchOptions { limit: 200, min_score: scores[order[199]] };
                for options in [SearchOptions { limit: 1, ..Default::default() }, Default::default(), by_score] {
                    let hits = index.search(&query[..], &options, execution).unwrap();
                    assert_eq!(hits.iter().map(|hit| hit.position).collect::<Vec<_>>(), order[..options.limit]);
                }
            }
        }
    }
}

#[test]
fn search_finds_a_candidate_that_needs_a_likely_swap() {
    let (model, random) = (context_model(Default::default()), &mut Rng::with_seed(12));
    let rests: Vec<String> = (0..400).map(|_| (0..6).map(|_| random.char('k'..='z')).collect()).collect();
    let pairs: Vec<_> = rests.iter().map(|rest| (format!("ie{rest}"), format!("ei{rest}"))).collect();
    let pairs: Vec<_> = pairs.iter().map(|(input, output)| (input.as_str(), output.as_str())).collect();
    model.train(&text_corpus(&model, &pairs), None, &Default::default(), &mut run()).unwrap();
    let candidates: Vec<&str> = pairs.iter().map(|pair| pair.0).collect();
    let index = EditIndex::new(&model, &candidates[..], None, &mut run()).unwrap();
    for (position, &(input, output)) in pairs.iter().enumerate().take(20) {
        let options = SearchOptions { limit: 1, min_score: model.log_prob(input, output).unwrap() };
        assert!(options.min_score > -0.5);
        assert_eq!(index.search(output, &options, &mut run()).unwrap()[0].position, position);
    }
}

#[test]
fn half_a_swap_that_cannot_end_does_not_hide_the_only_path() {
    let (model, random) = (context_model(symbol_options(65, 64)), &mut Rng::with_seed(13));
    let middle: Vec<u32> = (0..400).map(|_| random.u32(..63)).collect();
    let (input, output) = ([&[64], &middle[..], &[63, 64]].concat(), [&middle[..], &[64, 64]].concat());
    let (sum, best) =
        (model.log_prob(&input[..], &output[..]).unwrap(), model.align(&input[..], &output[..], &mut run()));
    assert_close(sum, best.unwrap().log_prob, 1e-11);
}

#[test]
fn a_model_keeps_no_context_that_taught_it_nothing() {
    let (model, pairs) = (context_model(symbol_options(50_000, 50_000)), pairs(14, 2000, 50_000));
    let light: Vec<_> = pairs.into_iter().map(|(input, output, _)| (input, output, 0.01)).collect();
    let backoff = symbol_model(50_000, 50_000);
    let [own, other] = [&model, &backoff].map(|model| {
        model.em_step(&symbol_corpus(model, &light), &mut run()).unwrap();
        model.to_bytes().unwrap().len()
    });
    assert!(own < other + 100_000, "{own} against {other}");
}

#[test]
fn a_small_corpus_serves_one_model_after_another() {
    let words = ["a", "b", "ab", "ba", "abcd", "dcba", "abcde", "edcba"];
    for kind in [EditModelKind::Context, EditModelKind::Backoff] {
        let [trained, untrained] =
            [(); 2].map(|()| EditModel::new(&EditModelOptions { kind, ..Default::default() }).unwrap());
        let corpus = || EditCorpus::new(&trained, &words[..], &words[..], None).unwrap();
        let used = corpus();
        for _ in 0..3 {
            trained.em_step(&used, &mut run()).unwrap();
        }
        let likelihood = |corpus: &EditCorpus| untrained.expected_counts(corpus, &mut run()).unwrap().log_likelihood();
        assert_eq!(likelihood(&used), likelihood(&corpus()));
    }
}
