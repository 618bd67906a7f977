//! What the edit model offers beyond the original: text, batches, shards, options, threads and cancellation.

mod common;

use common::*;
use fastrand::Rng;
use seqlattice::*;

const PAIRS: [(&str, &str); 5] =
    [("müller", "mueller"), ("josé", "jose"), ("smith", "smyth"), ("卡特", "卡德"), ("", "x")];

fn text_model_with(form: TextForm, characters: &str) -> EditModel {
    EditModel::new(&EditModelOptions { alphabet: AlphabetOptions::Text { form, characters }, ..Default::default() })
        .unwrap()
}

fn trained(model: EditModel) -> EditModel {
    model.train(&text_corpus(&model, &PAIRS), None, &Default::default(), &mut run()).unwrap();
    model
}

fn random_pairs(count: usize) -> Vec<WeightedPair> {
    let mut random = Rng::with_seed(7);
    (0..count).map(|k| noisy_pair(&mut random, if k % 5000 == 0 { 600 } else { k % 19 }, 12)).collect()
}

#[test]
fn decomposed_text_scores_as_composed_text_unless_asked_not_to() {
    let model = trained(text_model());
    for (composed, decomposed) in [("josé", "jose\u{301}"), ("한", "\u{1112}\u{1161}\u{11ab}"), ("Å", "\u{212b}")] {
        assert_eq!(model.log_prob(decomposed, composed).unwrap(), model.log_prob(composed, composed).unwrap());
        let utf16: Vec<u16> = decomposed.encode_utf16().collect();
        assert_eq!(model.log_prob(Sequence::Utf16(&utf16), "jose").unwrap(), model.log_prob(composed, "jose").unwrap());
    }
    let raw = trained(text_model_with(TextForm { normalize: false, fold_case: false }, ""));
    assert!(raw.log_prob("jose\u{301}", "josé").unwrap() < raw.log_prob("josé", "josé").unwrap());
}

#[test]
fn case_folding_is_full_and_optional() {
    let folding = trained(text_model_with(TextForm { fold_case: true, ..Default::default() }, ""));
    for (upper, lower) in [("SMITH", "smith"), ("MU\u{308}LLER", "müller"), ("Straße", "strasse"), ("ΟΔΟΣ", "οδος")]
    {
        assert_eq!(folding.log_prob(upper, lower).unwrap(), folding.log_prob(lower, lower).unwrap());
        assert!(text_model().log_prob(upper, lower).unwrap() < text_model().log_prob(lower, lower).unwrap());
    }
}

#[test]
fn text_of_every_length_scores_as_its_symbols() {
    let (text, symbols) = (text_model_with(TextForm::default(), "abcdefghijkl"), symbol_model(12, 12));
    let pairs = random_pairs(60);
    let spell = |symbols: &[u32]| symbols.iter().map(|&symbol| char::from(b'a' + symbol as u8)).collect::<String>();
    let spelled: Vec<_> = pairs.iter().map(|(x, y, _)| (spell(x), spell(y))).collect();
    let spelled: Vec<_> = spelled.iter().map(|(x, y)| (&x[..], &y[..])).collect();
    text.em_step(&text_corpus(&text, &spelled), &mut run()).unwrap();
    symbols.em_step(&symbol_corpus(&symbols, &pairs), &mut run()).unwrap();
    let found: Vec<f64> = spelled.iter().map(|&(x, y)| text.log_prob(x, y).unwrap()).collect();
    assert_eq!(found, scores(&symbols, &pairs, &mut run()));
}

#[test]
fn the_alphabet_grows_only_by_training() {
    let model = text_model();
    let corpus = text_corpus(&model, &[("ab", "bc")]);
    model.expected_counts(&corpus, &mut run()).unwrap();
    assert_eq!(model.info().output_size, 0);
    model.em_step(&corpus, &mut run()).unwrap();
    model.em_step(&text_corpus(&model, &[("d", "a")]), &mut run()).unwrap();
    assert_eq!(model.info().output_size, 4);
}

#[test]
fn bad_strings_are_refused_by_name() {
    let model = text_model();
    let inputs = [Sequence::from("a"), Sequence::Utf8(b"caf\xe9")];
    assert_refused(model.log_prob_batch(&inputs[..], &inputs, &mut [0.0; 2], &mut run()), "inputs[1]: invalid UTF-8");
    assert_refused(model.log_prob("a", Sequence::Utf16(&[97, 0xd83d])), "output: character 1 is half of a surrogate");
    assert_refused(model.log_prob("a", Sequence::Null), "only an input can be null");
    assert_refused(model.log_prob(&[1][..], "a"), "reads text");
    assert_refused(symbol_model(2, 2).log_prob("a", "a"), "reads integer symbols");
    let huge = "a".repeat(1 << 20);
    assert_refused(model.log_prob(&huge[..], &huge[..]), "past the limit");
    assert_eq!(model.log_prob(Sequence::Null, "a\0b").unwrap(), model.log_prob("", "axb").unwrap());
}

#[test]
fn a_corpus_or_counts_for_another_encoding_are_refused() {
    let (text, folding) = (text_model(), text_model_with(TextForm { fold_case: true, ..Default::default() }, ""));
    let corpus = text_corpus(&text, &PAIRS);
    let counts = text.expected_counts(&corpus, &mut run()).unwrap();
    assert_refused(folding.em_step(&corpus, &mut run()), "corpus: made for NFC text without case folding");
    assert_refused(symbol_model(2, 2).apply_counts(&counts), "the model reads integer symbols");
    let other = folding.expected_counts(&text_corpus(&folding, &PAIRS), &mut run()).unwrap();
    assert_refused(EditCounts::merge(&[&counts, &other]), "counts[1]");
    let wider = symbol_corpus(&symbol_model(9, 9), &[(vec![8], vec![0], 1.0)]);
    assert_refused(symbol_model(2, 2).em_step(&wider, &mut run()), "holds symbol 8");
}

#[test]
fn bad_options_are_refused() {
    for smoothing in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_refused(EditModel::new(&EditModelOptions { smoothing, ..Default::default() }), "smoothing");
    }
    assert_refused(EditModel::new(&symbol_options(3, 0)), "output_size");
    let (model, defaults) = (text_model(), EditTrainOptions::default());
    let train = |options| model.train(&text_corpus(&model, &PAIRS), None, &options, &mut run());
    assert_refused(train(EditTrainOptions { tolerance: f64::NAN, ..defaults }), "tolerance");
    assert_refused(train(EditTrainOptions { max_iterations: 0, ..defaults }), "max_iterations");
    assert_refused(train(EditTrainOptions { patience: 0, ..defaults }), "patience");
}

#[test]
fn a_matrix_holds_each_input_against_each_output() {
    let (model, pairs) = (symbol_model(12, 12), random_pairs(150));
    model.em_step(&symbol_corpus(&model, &pairs), &mut run()).unwrap();
    let (inputs, outputs) = sides(&pairs);
    for (rows, columns) in [(150, 37), (1, 150), (150, 1), (0, 5), (5, 0)] {
        let mut found = vec![0.0; rows * columns];
        model.log_prob_matrix(&inputs[..rows], &outputs[..columns], &mut found, &mut run()).unwrap();
        let each = inputs[..rows].iter().flat_map(|&x| outputs[..columns].iter().map(move |&y| (x, y)));
        assert_eq!(found, each.map(|(x, y)| model.log_prob(x, y).unwrap()).collect::<Vec<_>>());
    }
    assert_refused(model.log_prob_matrix(&inputs[..2], &outputs[..2], &mut [0.0; 3], &mut run()), "3 places");
}

#[test]
fn shards_with_different_characters_merge_into_one_em_step() {
    let (whole, sharded) = (text_model(), text_model());
    for _ in 0..4 {
        let expected = whole.em_step(&text_corpus(&whole, &PAIRS), &mut run()).unwrap();
        let gather = |shard| {
            let worker = EditModel::from_bytes(&sharded.to_bytes().unwrap()).unwrap();
            let counts = worker.expected_counts(&text_corpus(&worker, shard), &mut run()).unwrap();
            EditCounts::from_bytes(&counts.to_bytes().unwrap()).unwrap()
        };
        let parts: Vec<EditCounts> = PAIRS.chunks(2).chain([&[][..]]).map(gather).collect();
        let sum = EditCounts::merge(&parts.iter().collect::<Vec<_>>()).unwrap();
        assert_close(sum.log_likelihood(), expected, 1e-13);
        assert_eq!(sum.total_weight(), 5.0);
        sharded.apply_counts(&sum).unwrap();
    }
    assert_eq!(sharded.info(), whole.info());
    assert_close(
        sharded.log_prob("smüth卡", "smueth德q").unwrap(),
        whole.log_prob("smüth卡", "smueth德q").unwrap(),
        1e-13,
    );
}

#[test]
fn the_thread_count_changes_no_bit() {
    let pairs = random_pairs(30_000);
    let results = [1, 2, 5].map(|threads| {
        let (model, mut execution) = (symbol_model(12, 12), Execution { threads, ..run() });
        let log_likelihood = model.em_step(&symbol_corpus(&model, &pairs), &mut execution).unwrap();
        (log_likelihood, model.to_bytes().unwrap(), scores(&model, &pairs, &mut execution))
    });
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
fn a_million_symbols_against_a_few_follow_the_closed_form() {
    let (model, length) = (symbol_model(4, 4), 1_000_000);
    let long = vec![1; length];
    let inserted = (0.1f64 * 0.1 / 0.9).ln() + length as f64 * (0.9f64 / 4.0).ln();
    let deleted = (0.1f64 * 0.1 / 0.9).ln() + length as f64 * (0.9f64 * 0.2).ln();
    assert_close(model.log_prob(&[][..], &long[..]).unwrap(), inserted, 1e-13);
    assert_close(model.log_prob(&long[..], &[][..]).unwrap(), deleted, 1e-13);
    let corpus = symbol_corpus(&model, &[(vec![], long.clone(), 1.0), (long, vec![], 1.0)]);
    assert_close(model.em_step(&corpus, &mut run()).unwrap(), inserted + deleted, 1e-13);
    // Two edit regions of a million edits each, and p(edit | edit) smoothed from 0.9.
    let (stay, enter) = ((2e6 - 2.0 + 0.9) / (2e6 + 1.0), (2.0 + 0.1) / 3.0);
    assert_close(model.prob(&[][..], &[1][..]).unwrap() / (enter * (1.0 - stay)), 1.0, 1e-8);
}

#[test]
fn training_says_why_it_stopped_and_keeps_the_best_step() {
    let train = |dev: Option<&[(&str, &str)]>, options| {
        let model = text_model();
        let dev = dev.map(|dev| text_corpus(&model, dev));
        (model.train(&text_corpus(&model, &PAIRS), dev.as_ref(), &options, &mut run()).unwrap(), model)
    };
    let defaults = EditTrainOptions::default();
    assert_eq!(train(None, defaults).0.stop_reason, StopReason::Converged);
    let (limited, _) = train(None, EditTrainOptions { tolerance: 0.0, max_iterations: 70, ..defaults });
    assert_eq!((limited.stop_reason, limited.iterations, limited.kept_iteration), (StopReason::IterationLimit, 70, 70));
    let (stalled, kept) = train(Some(&[("smith", "htimsss")]), EditTrainOptions { patience: 3, ..defaults });
    assert_eq!((stalled.stop_reason, stalled.iterations), (StopReason::DevStalled, stalled.kept_iteration + 3));
    let (_, shorter) =
        train(None, EditTrainOptions { tolerance: 0.0, max_iterations: stalled.kept_iteration, ..defaults });
    assert_eq!(kept.to_bytes().unwrap(), shorter.to_bytes().unwrap());
    assert_eq!(train(Some(&[]), defaults).0, train(None, defaults).0);
}

#[test]
fn a_trained_model_is_not_replaced_by_a_worse_one() {
    let model = trained(text_model());
    let (before, dev) = (model.to_bytes().unwrap(), text_corpus(&model, &PAIRS));
    let report =
        model.train(&text_corpus(&model, &[("smith", "h")]), Some(&dev), &Default::default(), &mut run()).unwrap();
    assert_eq!((report.kept_iteration, report.dev_log_likelihood), (0, model.log_likelihood(&dev, &mut run()).ok()));
    assert_eq!(model.to_bytes().unwrap(), before);
}

#[test]
fn a_growing_input_alphabet_takes_in_symbols_that_only_outputs_had() {
    let alphabet = AlphabetOptions::Symbols { input_size: 2, output_size: 10, grows: true };
    let model = EditModel::new(&EditModelOptions { alphabet, ..Default::default() }).unwrap();
    model.em_step(&symbol_corpus(&model, &[(vec![5], vec![6], 1.0)]), &mut run()).unwrap();
    assert_eq!((model.info().input_size, model.info().output_size), (6, 10));
}

#[test]
fn cancelled_training_keeps_its_steps_and_aborted_training_does_not() {
    let stop_after_two = |error: fn() -> Error| {
        let model = text_model();
        let mut callback = |progress: &Progress| if progress.iteration < 2 { Ok(()) } else { Err(error()) };
        let mut execution = Execution { progress: Some(&mut callback), ..run() };
        (model.train(&text_corpus(&model, &PAIRS), None, &Default::default(), &mut execution), model)
    };
    let (report, cancelled) = stop_after_two(|| Error::Cancelled);
    assert_eq!(report.map(|report| (report.stop_reason, report.iterations)).unwrap(), (StopReason::Cancelled, 2));
    let expected = text_model();
    (0..2).for_each(|_| drop(expected.em_step(&text_corpus(&expected, &PAIRS), &mut run())));
    assert_eq!(cancelled.to_bytes().unwrap(), expected.to_bytes().unwrap());
    let (report, aborted) = stop_after_two(|| Error::Aborted);
    assert!(matches!(report, Err(Error::Aborted)));
    assert_eq!(aborted.to_bytes().unwrap(), text_model().to_bytes().unwrap());
}

#[test]
fn one_huge_pair_can_be_cancelled() {
    let model = symbol_model(2, 2);
    let corpus = symbol_corpus(&model, &[(vec![0; 500_000], vec![1; 500_000], 1.0)]);
    let mut callback = |progress: &Progress| if progress.fraction > 0.0 { Err(Error::Cancelled) } else { Ok(()) };
    let mut execution = Execution { progress: Some(&mut callback), ..run() };
    assert!(matches!(model.em_step(&corpus, &mut execution), Err(Error::Cancelled)));
    assert_eq!(model.to_bytes().unwrap(), symbol_model(2, 2).to_bytes().unwrap());
}

#[test]
fn an_update_from_its_own_callback_is_refused_rather_than_stuck() {
    let model = text_model();
    let corpus = text_corpus(&model, &PAIRS);
    let mut callback =
        |_: &Progress| model.log_prob("a", "b").and_then(|_| model.em_step(&corpus, &mut run())).map(drop);
    assert_refused(model.em_step(&corpus, &mut Execution { progress: Some(&mut callback), ..run() }), "its own update");
    model.em_step(&corpus, &mut run()).unwrap();
}

#[test]
fn an_update_that_waits_for_its_turn_can_be_cancelled() {
    let model = text_model();
    let corpus = text_corpus(&model, &PAIRS);
    let cancelled_step = || {
        let mut cancel = |_: &Progress| Err(Error::Cancelled);
        model.em_step(&corpus, &mut Execution { progress: Some(&mut cancel), ..run() })
    };
    let mut wait_for_another_step = |_: &Progress| {
        let outcome = std::thread::scope(|scope| scope.spawn(cancelled_step).join().unwrap());
        assert!(matches!(outcome, Err(Error::Cancelled)));
        Ok(())
    };
    model.em_step(&corpus, &mut Execution { progress: Some(&mut wait_for_another_step), ..run() }).unwrap();
}
