//! Training, saving, threads and bad input.

mod common;

use common::naive_crf::*;
use common::*;
use fastrand::Rng;
use seqlattice::*;

const LABELS: u32 = 4;

/// Labels that mostly count up, with a feature that mostly gives the label and one that is noise.
fn noisy(seed: u64, count: usize) -> Vec<Sentence> {
    let random = &mut Rng::with_seed(seed);
    let mostly = |random: &mut Rng, usual: u32| if random.u8(..4) == 0 { random.u32(..LABELS) } else { usual % LABELS };
    let sentences = (0..count).map(|_| {
        let (mut sentence, mut label) = (Sentence { weight: 1.0, ..Sentence::default() }, 0);
        for _ in 0..random.u8(1..15) {
            label = mostly(random, label + 1);
            sentence.labels.push(label);
            sentence.tokens.push(vec![(mostly(random, label), 1.0), (random.u32(LABELS..200), 1.0)]);
        }
        sentence
    });
    sentences.collect()
}

fn untrained(count: usize) -> (CrfModel, CrfCorpus) {
    let sentences = noisy(0, count);
    let model = with_sequences(&sentences, |data| CrfModel::first_order(data, CrfSupport::Seen)).unwrap();
    let corpus = corpus(&model, &sentences);
    (model, corpus)
}

fn value_and_gradient(model: &CrfModel, objective: &CrfObjective) -> (CrfEvaluation, Vec<f64>) {
    let mut gradient = model.parameters().unwrap();
    (model.evaluate(objective, None, Some(&mut gradient), &mut run()).unwrap(), gradient)
}

fn exact() -> CrfTrainOptions {
    CrfTrainOptions { variance: 1.0, tolerance: 0.0, max_iterations: 5000, ..CrfTrainOptions::default() }
}

#[test]
fn training_reaches_a_stationary_point_of_the_whole_objective() {
    let (model, labelled) = untrained(40);
    let (pool, supervised) = (corpus(&model, &noisy(1, 100)), model.clone());
    supervised.train(&labelled, None, None, &exact(), &mut run()).unwrap();
    let report = model
        .train(&labelled, Some(&pool), None, &CrfTrainOptions { entropy_weight: 0.5, ..exact() }, &mut run())
        .unwrap();
    let prior = Prior::Gaussian { variance: 1.0 };
    let objective = CrfObjective { labelled: Some(&labelled), unlabelled: Some(&pool), entropy_weight: 0.5, prior };
    let (found, gradient) = value_and_gradient(&model, &objective);
    assert_eq!((report.stop_reason, report.objective), (StopReason::Converged, found.value));
    assert!(gradient.iter().all(|slope| slope.abs() < 1e-4));
    assert!(found.entropy < value_and_gradient(&supervised, &objective).0.entropy);
}

#[test]
fn l1_meets_its_optimality_conditions_and_leaves_frozen_sets_alone() {
    let (model, labelled) = untrained(60);
    let mut start = model.parameters().unwrap();
    let (sets, last) = (model.structure().set_sizes.len(), start.len() - 1);
    start[last] = 0.25;
    model.set_parameters(&start).unwrap();
    model.set_frozen(&(0..sets).map(|set| set == sets - 1).collect::<Vec<_>>()).unwrap();
    model.train(&labelled, None, None, &CrfTrainOptions { l1: 0.8, ..exact() }, &mut run()).unwrap();
    let objective =
        CrfObjective { labelled: Some(&labelled), prior: Prior::Gaussian { variance: 1.0 }, ..Default::default() };
    let (parameters, (_, gradient)) = (model.parameters().unwrap(), value_and_gradient(&model, &objective));
    assert_eq!((parameters[last], gradient[last], parameters[0]), (0.25, 0.0, f64::NEG_INFINITY));
    for (w, slope) in parameters[..last].iter().zip(gradient).filter(|(w, _)| w.is_finite()) {
        assert!(if *w == 0.0 { slope.abs() <= 0.8001 } else { (slope - 0.8 * w.signum()).abs() < 1e-4 }, "{w} {slope}");
    }
    assert!(2 * parameters.iter().filter(|&&w| w == 0.0).count() > parameters.len());
}

#[test]
fn dev_data_stops_overfitting_and_its_best_step_is_kept() {
    let (model, labelled) = untrained(40);
    let (dev, mut seen) = (corpus(&model, &noisy(2, 100)), Vec::new());
    let mut callback = |progress: &Progress| {
        seen.extend(progress.dev_log_likelihood);
        Ok(())
    };
    let options = CrfTrainOptions { variance: f64::INFINITY, patience: 4, ..exact() };
    let report = model
        .train(&labelled, None, Some(&dev), &options, &mut Execution { progress: Some(&mut callback), ..run() })
        .unwrap();
    assert_eq!((report.stop_reason, report.iterations), (StopReason::DevStalled, report.kept_iteration + 4));
    let kept = value_and_gradient(&model, &CrfObjective { labelled: Some(&dev), ..Default::default() }).0.value;
    assert_eq!([report.dev_log_likelihood, seen.into_iter().reduce(f64::max)], [Some(kept); 2]);
}

#[test]
fn cancelling_keeps_the_completed_steps_and_aborting_keeps_none() {
    let (start, labelled) = untrained(40);
    let limited = start.clone();
    let report =
        limited.train(&labelled, None, None, &CrfTrainOptions { max_iterations: 3, ..exact() }, &mut run()).unwrap();
    assert_eq!((report.stop_reason, report.iterations), (StopReason::IterationLimit, 3));
    for (abort, expected) in [(false, &limited), (true, &start)] {
        let model = start.clone();
        let mut callback = |progress: &Progress| match progress.iteration {
            3 if progress.objective.is_none() => Err(if abort { Error::Aborted } else { Error::Cancelled }),
            _ => Ok(()),
        };
        let outcome =
            model.train(&labelled, None, None, &exact(), &mut Execution { progress: Some(&mut callback), ..run() });
        assert_eq!(outcome.ok().map(|report| report.stop_reason), (!abort).then_some(StopReason::Cancelled));
        assert_eq!(model.parameters().unwrap(), expected.parameters().unwrap());
    }
}

#[test]
fn a_warm_start_goes_on_from_the_current_parameters() {
    let (model, labelled) = untrained(40);
    let first = model.train(&labelled, None, None, &exact(), &mut run()).unwrap();
    let second = model.train(&labelled, None, None, &exact(), &mut run()).unwrap();
    assert!(second.stop_reason == StopReason::Converged && second.iterations < 5, "{second:?}");
    assert_close(second.objective, first.objective, 1e-12);
}

#[test]
fn training_without_usable_labels_changes_nothing() {
    let (model, labelled) = untrained(10);
    model.train(&labelled, None, None, &exact(), &mut run()).unwrap();
    let (before, sentence) = (model.parameters().unwrap(), noisy(0, 1).remove(0));
    let unknown = Sentence { labels: vec![UNKNOWN_LABEL; sentence.labels.len()], ..sentence.clone() };
    for sentences in [vec![], vec![Sentence { weight: 0.0, ..sentence }], vec![unknown]] {
        let report = model.train(&corpus(&model, &sentences), Some(&labelled), None, &exact(), &mut run()).unwrap();
        assert_eq!((report.stop_reason, model.parameters().unwrap()), (StopReason::NoData, before.clone()));
    }
}

#[test]
fn the_bits_do_not_depend_on_the_thread_count() {
    let (start, labelled) = untrained(3000);
    let [one, three] = [1, 3].map(|threads| {
        let (model, execution) = (start.clone(), &mut Execution { threads, ..run() });
        model
            .train(&labelled, Some(&labelled), None, &CrfTrainOptions { max_iterations: 3, ..exact() }, execution)
            .unwrap();
        (model.parameters().unwrap(), model.tag(&labelled, execution).unwrap())
    });
    assert_eq!(one, three);
}

fn named<'a>(features: &'a [&'a str], labels: &'a [&'a str]) -> CrfSequences<'a> {
    let (features, labels) = (Ids::Names(features), Some(Ids::Names(labels)));
    CrfSequences { lengths: &[2, 1], feature_counts: &[1; 3], features, values: None, labels, weights: None }
}

#[test]
fn a_saved_model_keeps_its_names_flags_and_corpora() {
    let data = named(&["caf\u{e9}", "😀", "tea"], &["drink", "e\u{301}motion", "drink"]);
    let model = CrfModel::first_order(&data, CrfSupport::All).unwrap();
    let corpus = CrfCorpus::new(&model, &data).unwrap();
    model.train(&corpus, None, None, &exact(), &mut run()).unwrap();
    model.set_frozen(&[true, false, false, false, false, false, false, true]).unwrap();
    let bytes = model.to_bytes().unwrap();
    let loaded = CrfModel::from_bytes(&bytes).unwrap();
    assert_eq!(loaded.to_bytes().unwrap(), bytes);
    assert_eq!(
        (loaded.label_name(1), loaded.feature_name(1), loaded.label_name(2)),
        (Some("\u{e9}motion"), Some("😀"), None)
    );

    let respelled =
        CrfCorpus::new(&loaded, &named(&["cafe\u{301}", "😀", "new"], &["drink", "\u{e9}motion", "other"])).unwrap();
    assert_eq!(loaded.tag(&respelled, &mut run()).unwrap()[..2], loaded.tag(&corpus, &mut run()).unwrap()[..2]);
    let (value, gradient) =
        value_and_gradient(&loaded, &CrfObjective { labelled: Some(&respelled), ..Default::default() });
    assert_eq!((value.skipped, gradient[7]), (1, 0.0));
    assert_refused(EditModel::from_bytes(&bytes), "this is a CRF");
}

#[test]
fn the_first_release_s_file_still_loads() {
    let model = CrfModel::from_bytes(include_bytes!("fixtures/crf-model.seqlattice")).unwrap();
    let corpus = CrfCorpus::new(&model, &named(&["tea", "😀", "tea"], &[""; 3])).unwrap();
    assert_eq!((model.tag(&corpus, &mut run()).unwrap(), model.label_name(0)), (vec![0, 1, 0], Some("drink")));
}

#[test]
fn a_damaged_record_with_a_good_checksum_is_refused_or_works() {
    let data = named(&["a", "b", "\u{e9}"], &["x", "y", "x"]);
    let bytes = CrfModel::first_order(&data, CrfSupport::Seen).unwrap().to_bytes().unwrap();
    let body = bytes.len() - 4;
    for (at, flip) in (24..body).flat_map(|at| [(at, 1), (at, 0x80)]) {
        let mut damaged = bytes[..body].to_vec();
        damaged[at] ^= flip;
        damaged.extend(crc32fast::hash(&damaged).to_le_bytes());
        match CrfModel::from_bytes(&damaged) {
            Ok(model) => _ = CrfCorpus::new(&model, &data).and_then(|corpus| model.tag(&corpus, &mut run())),
            Err(error) => assert!(matches!(error, Error::Format(_)), "{error:?}"),
        }
    }
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    let data = named(&["a", "b", "c"], &["x", "y", "x"]);
    let (model, (other, foreign)) = (CrfModel::first_order(&data, CrfSupport::Seen).unwrap(), untrained(5));
    for (bad, words) in [
        (CrfSequences { lengths: &[2, 2], ..data }, "feature_counts has 3 values; it needs 4"),
        (CrfSequences { values: Some(&[1.0, f64::NAN, 1.0]), ..data }, "values[1] is NaN"),
        (CrfSequences { weights: Some(&[1.0, -1.0]), ..data }, "weights[1] is -1.0"),
        (CrfSequences { labels: Some(Ids::Numbers(&[0, 2, 0])), ..data }, "labels[1] is 2"),
    ] {
        assert_refused(CrfCorpus::new(&model, &bad), words);
    }
    assert_refused(CrfCorpus::new(&other, &data), "only by number");
    assert_refused(
        CrfModel::first_order(&CrfSequences { labels: None, ..data }, CrfSupport::Seen),
        "no token has a label",
    );
    assert_refused(model.tag(&foreign, &mut run()), "another structure");

    let (corpus, before) = (CrfCorpus::new(&model, &data).unwrap(), model.parameters().unwrap());
    let bare = CrfCorpus::new(&model, &CrfSequences { labels: None, ..data }).unwrap();
    assert_refused(model.train(&bare, None, None, &exact(), &mut run()), "without labels");
    for (options, words) in [
        (CrfTrainOptions { variance: 0.0, ..exact() }, "variance"),
        (CrfTrainOptions { l1: -1.0, ..exact() }, "l1"),
        (CrfTrainOptions { entropy_weight: f64::NAN, ..exact() }, "entropy_weight"),
    ] {
        assert_refused(model.train(&corpus, None, None, &options, &mut run()), words);
    }
    assert_refused(model.set_parameters(&vec![f64::INFINITY; before.len()]), "parameters[0] is inf");
    assert_refused(model.set_parameters(&[0.0]), "parameters has 1 values");
    assert_refused(model.n_best(&corpus, 2, 1, &mut run()), "the corpus has 2");
    assert_eq!(model.parameters().unwrap(), before);

    model.set_parameters(&vec![f64::NEG_INFINITY; before.len()]).unwrap();
    assert!(matches!(model.tag(&corpus, &mut run()), Err(Error::NoPath(_))));
    let objective = CrfObjective { unlabelled: Some(&corpus), ..Default::default() };
    assert_refused(
        model.evaluate(&objective, None, None, &mut run()),
        "unlabelled sequence 0: there is no possible path",
    );

    let good = model.structure();
    for (structure, words) in [
        (CrfStructure { state_count: 2, ..good.clone() }, "names state 2"),
        (CrfStructure { feature_count: 2, ..good.clone() }, "be below 2"),
        (CrfStructure { arc_sets: vec![99; good.arc_sets.len()], ..good.clone() }, "arc_sets[0] is 99"),
        (CrfStructure::default(), "0 states"),
    ] {
        assert_refused(CrfModel::new(structure, None, None), words);
    }
    assert_refused(CrfModel::new(good.clone(), None, Some(&["x", "x"])), "\"x\" twice");
}

/// One word decides each label, and a second feature is noise from 0 to `scale`. `number` renumbers the words.
fn words_and_noise(scale: f64, number: impl Fn(u32) -> u32) -> Vec<Sentence> {
    let random = &mut Rng::with_seed(1);
    let sentences = (0..200).map(|_| {
        let words: Vec<u32> = (0..10).map(|_| random.u32(..50)).collect();
        let tokens = words.iter().map(|&word| vec![(number(word), 1.0), (number(50), scale * random.f64())]).collect();
        Sentence { tokens, labels: words.iter().map(|word| word % 5).collect(), weight: 1.0 }
    });
    sentences.collect()
}

fn trained_on(sentences: &[Sentence], support: CrfSupport, options: &CrfTrainOptions) -> (CrfModel, CrfTrainReport) {
    let model = with_sequences(sentences, |data| CrfModel::first_order(data, support)).unwrap();
    let report = model.train(&corpus(&model, sentences), None, None, options, &mut run()).unwrap();
    let labels: Vec<u32> = sentences.iter().flat_map(|sentence| sentence.labels.clone()).collect();
    assert!(model.tag(&corpus(&model, sentences), &mut run()).unwrap() == labels, "{report:?}");
    (model, report)
}

#[test]
fn a_feature_of_any_scale_trains_as_quickly_and_as_well() {
    for l1 in [0.0, 0.1] {
        let options = CrfTrainOptions { l1, ..Default::default() };
        let train = |scale| trained_on(&words_and_noise(scale, |word| word), CrfSupport::Seen, &options).1;
        let usual = train(1.0);
        for report in [1e-9, 500.0, 1e4, 1e9, 1e100].map(train) {
            assert!(
                report.stop_reason == StopReason::Converged && report.iterations < 3 * usual.iterations,
                "{report:?}"
            );
            assert_close(report.objective, usual.objective, 1e-2);
        }
    }
}

#[test]
fn features_may_be_hashes() {
    for support in [CrfSupport::Seen, CrfSupport::All] {
        let train = |number: fn(u32) -> u32| trained_on(&words_and_noise(1.0, number), support, &Default::default());
        let (plain, (hashed, report)) = (train(|word| word), train(|word| (word + 1).wrapping_mul(0x9e37_79b9)));
        assert_close(report.objective, plain.1.objective, 1e-4);
        let loaded = CrfModel::from_bytes(&hashed.to_bytes().unwrap()).unwrap();
        assert_eq!(loaded.parameters().unwrap().len(), plain.0.parameters().unwrap().len());
    }
}

#[test]
fn names_that_are_given_decomposed_match_composed_input() {
    let data = named(&["caf\u{e9}", "b", "c"], &["\u{e9}", "y", "y"]);
    let usual = CrfModel::first_order(&data, CrfSupport::Seen).unwrap();
    let given = CrfModel::new(usual.structure().clone(), Some(&["cafe\u{301}", "b", "c"]), Some(&["e\u{301}", "y"]));
    let given = CrfModel::from_bytes(&given.unwrap().to_bytes().unwrap()).unwrap();
    given.set_parameters(&usual.parameters().unwrap()).unwrap();
    assert_eq!((given.find_label("\u{e9}"), given.label_name(0)), (Some(0), Some("e\u{301}")));
    let [given, usual] = [given, usual].map(|model| {
        let labelled = CrfCorpus::new(&model, &data).unwrap();
        value_and_gradient(&model, &CrfObjective { labelled: Some(&labelled), ..Default::default() })
    });
    assert_eq!(given, usual);
}

#[test]
fn a_negative_value_of_a_forbidden_feature_is_named() {
    let data = CrfSequences { values: Some(&[1.0, -2.0, 1.0]), ..named(&["a", "b", "c"], &["x", "y", "x"]) };
    let model = CrfModel::first_order(&data, CrfSupport::Seen).unwrap();
    let (corpus, mut parameters) = (CrfCorpus::new(&model, &data).unwrap(), model.parameters().unwrap());
    // After three states, the first label's bias and two weights, and the second label's bias.
    parameters[10] = f64::NEG_INFINITY;
    model.set_parameters(&parameters).unwrap();
    let words = "sequence 0: feature \"b\" has a negative value";
    assert_refused(model.tag(&corpus, &mut run()), words);
    assert_refused(model.train(&corpus, None, None, &exact(), &mut run()), words);
}
