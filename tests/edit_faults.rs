//! Each way in which Parma's class goes wrong, with the right value.

mod common;

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use common::*;
use seqlattice::*;

const A: &[u32] = &[0];
const B: &[u32] = &[1];

fn a_to_b(model: &EditModel, weight: f64) -> EditCorpus {
    symbol_corpus(model, &[(A.into(), B.into(), weight)])
}

#[test]
fn likelihood_scores_the_output_not_the_input() {
    let model = symbol_model(2, 2);
    assert_close(model.log_likelihood(&a_to_b(&model, 1.0), &mut run()).unwrap(), -6.508979, 1e-7);
}

#[test]
fn training_waits_out_an_early_dip_on_dev_data() {
    let model = symbol_model(2, 2);
    let corpus = a_to_b(&model, 1.0);
    let report = model.train(&corpus, Some(&corpus), &Default::default(), &mut run()).unwrap();
    assert_close(model.log_prob(A, B).unwrap(), -0.2369, 1e-3);
    assert_eq!(report.dev_log_likelihood, model.log_prob(A, B).ok());
}

#[test]
fn em_step_returns_the_weighted_likelihood() {
    let model = symbol_model(2, 2);
    assert_close(model.em_step(&a_to_b(&model, 3.0), &mut run()).unwrap(), -19.526937, 1e-7);
}

#[test]
fn long_pairs_do_not_underflow() {
    assert_close(symbol_model(26, 26).log_prob(&[0; 164][..], &[1; 164][..]).unwrap(), -747.594013, 1e-9);
}

fn step_on_null_input(length: usize) -> (EditModel, f64) {
    let model = symbol_model(26, 26);
    let corpus = EditCorpus::new(&model, &[Sequence::Null][..], &[Sequence::Symbols(&vec![0; length])], None).unwrap();
    let log_likelihood = model.em_step(&corpus, &mut run()).unwrap();
    (model, log_likelihood)
}

#[test]
fn a_nearly_underflowing_pair_leaves_a_sound_model() {
    assert_close(step_on_null_input(210).0.prob(A, A).unwrap(), 0.2051306, 1e-7);
}

#[test]
fn an_underflowing_pair_is_not_skipped() {
    assert_close(step_on_null_input(221).1, -747.823819, 1e-9);
}

#[test]
fn bad_weights_and_unequal_lists_are_refused() {
    let model = symbol_model(2, 2);
    for weight in [f64::NAN, f64::INFINITY, -1.0, 1e306] {
        assert_refused(EditCorpus::new(&model, &[A, A][..], &[B, B], Some(&[1.0, weight])), "weights[1]");
    }
    assert_refused(EditCorpus::new(&model, &[A, A][..], &[B], None), "2 inputs but 1 outputs");
    assert_refused(EditCorpus::new(&model, &[A][..], &[B], Some(&[])), "1 inputs but 0 weights");
}

#[test]
fn the_largest_weight_leaves_a_sound_model() {
    let model = symbol_model(2, 2);
    (0..5).for_each(|_| assert!(model.em_step(&a_to_b(&model, MAX_WEIGHT), &mut run()).unwrap().is_finite()));
    assert!((0.2..=1.0).contains(&model.prob(A, B).unwrap()));
    assert!(model.log_prob(&[1; 500][..], &[0; 400][..]).unwrap().is_finite());
    EditModel::from_bytes(&model.to_bytes().unwrap()).unwrap();
}

#[test]
fn isolated_edits_can_take_the_edit_region_to_the_floor() {
    let model = EditModel::new(&Default::default()).unwrap();
    let long = "a".repeat(400);
    let (inputs, outputs) = (["", "aaa", &long], ["a", "aaa", &long]);
    for (count, weight) in [(2, 1.0), (2, 1e19), (3, 1e4)] {
        let model = model.clone();
        let corpus = EditCorpus::new(&model, &inputs[..count], &outputs[..count], Some(&[weight; 3][..count])).unwrap();
        for _ in 0..100 {
            assert!(model.em_step(&corpus, &mut run()).unwrap().is_finite());
        }
        assert!(EditModel::from_bytes(&model.to_bytes().unwrap()).unwrap().log_prob("aaa", "aa").unwrap().is_finite());
    }
}

#[test]
fn a_corpus_without_weight_changes_nothing() {
    let model = symbol_model(2, 2);
    model.em_step(&a_to_b(&model, 1.0), &mut run()).unwrap();
    let before = model.to_bytes().unwrap();
    for corpus in [symbol_corpus(&model, &[]), a_to_b(&model, 0.0)] {
        assert_eq!(model.em_step(&corpus, &mut run()).unwrap(), 0.0);
        assert_eq!(
            model.train(&corpus, None, &Default::default(), &mut run()).unwrap().stop_reason,
            StopReason::NoData
        );
        model.apply_counts(&model.expected_counts(&corpus, &mut run()).unwrap()).unwrap();
    }
    assert_eq!(model.to_bytes().unwrap(), before);
}

#[test]
fn a_failure_halfway_leaks_nothing_into_the_next_step() {
    let (model, untouched) = (symbol_model(3, 2), symbol_model(3, 2));
    let failing = symbol_corpus(&model, &[(letters("a"), letters("a"), 9.0), (letters("ab"), letters("cc"), 1.0)]);
    assert_refused(model.em_step(&failing, &mut run()), "pair 1 has probability 0");
    for model in [&model, &untouched] {
        model.em_step(&a_to_b(model, 1.0), &mut run()).unwrap();
    }
    assert_eq!(model.to_bytes().unwrap(), untouched.to_bytes().unwrap());
}

#[test]
fn fixed_alphabets_refuse_other_symbols() {
    for symbol in [2, 3, 4, u32::MAX] {
        assert_refused(
            symbol_model(2, 2).log_prob(&[0, symbol][..], A),
            &format!("input: symbol {} at position 1", symbol as i32),
        );
        assert_refused(symbol_model(2, 2).log_prob(A, &[symbol][..]), "must be from 0 to 1");
    }
}

#[test]
fn unseen_characters_score_finitely_and_are_copies_only_of_themselves() {
    let text = text_model();
    text.em_step(&text_corpus(&text, &[("ab", "ab"), ("a", "b")]), &mut run()).unwrap();
    let score = |x, y| text.log_prob(x, y).unwrap();
    assert!(score("x", "y").is_finite() && score("x", "x") > score("x", "y") + 1.0);
    assert_eq!(score("x", "y"), score("y", "語"));

    let alphabet = AlphabetOptions::Symbols { input_size: 2, output_size: 2, grows: true };
    let growing = EditModel::new(&EditModelOptions { alphabet, ..Default::default() }).unwrap();
    assert_eq!(growing.log_prob(&[2][..], &[3][..]).unwrap(), growing.log_prob(A, B).unwrap());
    growing.em_step(&symbol_corpus(&growing, &[(vec![2], vec![6], 1.0)]), &mut run()).unwrap();
    assert_eq!((growing.info().input_size, growing.info().output_size), (7, 7));
}

#[test]
fn input_only_symbols_hold_the_rest_of_the_probability() {
    let model = symbol_model(2, 1);
    // Every output that a copy can reach: at most one b among the a's.
    let with_b =
        (0..300).flat_map(|before| (0..300).map(move |after| [vec![0; before], vec![1], vec![0; after]].concat()));
    let outputs = (0..300).map(|length| vec![0; length]).chain(with_b.filter(|output| output.len() < 200));
    assert_close(outputs.map(|output| model.prob(B, &output[..]).unwrap()).sum(), 1.0, 1e-8);
    assert_eq!(model.log_prob(A, B).unwrap(), f64::NEG_INFINITY);
}

#[test]
fn what_one_corpus_rules_out_stays_learnable() {
    let model = symbol_model(2, 2);
    let copies = symbol_corpus(&model, &[(letters("ab"), letters("ab"), 1.0)]);
    (0..1000).for_each(|_| drop(model.em_step(&copies, &mut run())));
    assert!(model.log_prob(A, B).unwrap().is_finite());
    (0..20).for_each(|_| drop(model.em_step(&a_to_b(&model, 1.0), &mut run())));
    assert!(model.prob(A, B).unwrap() > 0.1);
}

#[test]
fn text_counts_code_points() {
    let model = text_model();
    let utf16 = |text: &str| text.encode_utf16().collect::<Vec<_>>();
    let score = model.log_prob("a", "b").unwrap();
    assert_eq!([model.log_prob("😀", "😁").unwrap(), model.log_prob("😀", "𠀋").unwrap()], [score; 2]);
    assert_eq!(model.log_prob(Sequence::Utf16(&utf16("😀")), Sequence::Utf16(&utf16("😁"))).unwrap(), score);
}

#[test]
fn readers_see_only_models_that_existed() {
    const STEPS: usize = 300;
    let (model, rehearsal) = (symbol_model(2, 2), symbol_model(2, 2));
    let corpus = a_to_b(&model, 1.0);
    let mut existed = vec![rehearsal.log_prob(A, B).unwrap()];
    existed.extend(
        (0..STEPS).map(|_| rehearsal.em_step(&corpus, &mut run()).and_then(|_| rehearsal.log_prob(A, B)).unwrap()),
    );
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                assert!(existed.contains(&model.log_prob(A, B).unwrap()));
            }
        });
        let writers =
            [(); 2].map(|()| scope.spawn(|| (0..STEPS / 2).for_each(|_| drop(model.em_step(&corpus, &mut run())))));
        writers.into_iter().for_each(|writer| writer.join().unwrap());
        done.store(true, Ordering::Relaxed);
    });
    assert_eq!(model.to_bytes().unwrap(), rehearsal.to_bytes().unwrap(), "no update may be lost");
}

#[test]
fn size_follows_the_pairs_seen_not_the_alphabet() {
    let model = symbol_model(MAX_ALPHABET_SIZE, MAX_ALPHABET_SIZE);
    let pairs: Vec<_> = (0..20_000).map(|k| (vec![k * 1000], vec![k * 1000 + 1], 1.0)).collect();
    model.em_step(&symbol_corpus(&model, &pairs), &mut run()).unwrap();
    assert!(model.to_bytes().unwrap().len() < 100 * pairs.len());
    assert!(
        model.log_prob(&[5000][..], &[5001][..]).unwrap() > model.log_prob(&[5000][..], &[6001][..]).unwrap() + 3.0
    );
}
