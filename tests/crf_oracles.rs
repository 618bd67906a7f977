//! CRFs against enumeration and finite differences, on every instruction set.

mod common;

use std::collections::BTreeMap;

use common::naive_crf::*;
use common::*;
use fastrand::Rng;
use seqlattice::*;

/// Small models of every shape, some with missing arcs, forbidden parameters, or scores too wide for the fast path.
fn cases() -> impl Iterator<Item = (CrfModel, Vec<Sentence>)> {
    (0..360).filter_map(|seed| {
        let (random, shape) = (&mut Rng::with_seed(seed), SHAPES[seed as usize % SHAPES.len()]);
        let labels = if shape == Shape::SecondOrder { random.u32(1..5) } else { random.u32(1..7) };
        let (gaps, spread) = ([0.0, 0.3, 0.6][random.usize(..3)], [1.0, 1.0, 40.0, 900.0][random.usize(..4)]);
        let structure = structure(random, shape, labels, gaps);
        let (states, model) = (structure.state_count as usize, random_model(random, structure, spread));
        let mut parameters = model.parameters().unwrap();
        match random.u8(..4) {
            0 => (1..states).for_each(|state| parameters[2 * state] = f64::NEG_INFINITY),
            1 => [random.usize(..2 * states), 2 * states].into_iter().for_each(|at| parameters[at] = f64::NEG_INFINITY),
            _ => {}
        }
        model.set_parameters(&parameters).unwrap();
        let mut sentences: Vec<_> =
            [3, 0, 1, 2, 4].into_iter().map(|length| sentence(random, length, labels)).collect();
        sentences[0].labels[random.usize(..3)] = UNKNOWN_LABEL;
        sentences.retain(|sentence| !paths(model.structure(), &parameters, sentence).is_empty());
        (!sentences.is_empty()).then_some((model, sentences))
    })
}

#[test]
fn values_and_gradients_match_enumeration() {
    for (model, sentences) in cases() {
        let (parameters, corpus) = (model.parameters().unwrap(), corpus(&model, &sentences));
        let (mut expected, mut gradient) = (CrfEvaluation::default(), vec![0.0; parameters.len()]);
        for sentence in &sentences {
            let paths = paths(model.structure(), &parameters, sentence);
            expected.entropy += sentence.weight * entropy(&paths, -0.7 * sentence.weight, &mut gradient);
            match log_likelihood(&paths, sentence, &mut gradient) {
                Some(value) => expected.log_likelihood += value,
                None => expected.skipped += 1,
            }
        }
        expected.value = expected.log_likelihood - 0.7 * expected.entropy;
        for (slope, w) in gradient.iter_mut().zip(&parameters).filter(|(_, w)| w.is_finite()) {
            (*slope, expected.value) = (*slope - w / 1e4, expected.value - w * w / 2e4);
        }
        let (labelled, unlabelled, prior) = (Some(&corpus), Some(&corpus), Prior::Gaussian { variance: 1e4 });
        let objective = CrfObjective { labelled, unlabelled, entropy_weight: 0.7, prior };
        for mut execution in every_level() {
            let mut found_gradient = vec![f64::NAN; parameters.len()];
            let found = model.evaluate(&objective, None, Some(&mut found_gradient), &mut execution).unwrap();
            assert_eq!(found, model.evaluate(&objective, None, None, &mut execution).unwrap());
            assert_eq!(found.skipped, expected.skipped);
            assert_all_close(
                &[found.value, found.log_likelihood, found.entropy],
                &[expected.value, expected.log_likelihood, expected.entropy],
                1e-10,
            );
            assert_all_close(&found_gradient, &gradient, 1e-9);
        }
    }
}

#[test]
fn predictions_match_enumeration() {
    for (model, sentences) in cases() {
        let (parameters, count) = (model.parameters().unwrap(), model.structure().label_count);
        for (sentence, span_length) in
            sentences.into_iter().zip([2, 0, 1, 0, 0].into_iter().cycle().skip(count as usize))
        {
            let (paths, length) = (paths(model.structure(), &parameters, &sentence), sentence.tokens.len());
            let corpus = corpus(&model, &[sentence]);
            let mass = |token: usize, label| {
                paths.iter().filter(|path| path.labels[token] == label).map(|path| path.probability).sum()
            };
            let marginals: Vec<f64> =
                (0..length).flat_map(|token| (0..count).map(move |label| mass(token, label))).collect();
            let of_tokens: Vec<f64> = (0..length).map(|token| entropy_of(&paths, |path| path.labels[token])).collect();
            let best = |labels: Option<&[u32]>| {
                let matching = paths.iter().filter(|path| labels.is_none_or(|labels| path.labels == labels));
                matching.map(|path| path.log_prob).fold(f64::NEG_INFINITY, f64::max)
            };
            for mut execution in every_level() {
                let (mut labels, mut found) =
                    (vec![9; length], [marginals.len(), length, 1, length].map(|size| vec![-1.0; size]));
                let [found_marginals, token_entropies, sequence_entropies, spans] =
                    found.each_mut().map(|buffer| Some(&mut buffer[..]));
                let (marginals_wanted, span_entropies) = (found_marginals, spans.filter(|_| span_length > 0));
                let outputs = CrfPredictions {
                    labels: Some(&mut labels),
                    marginals: marginals_wanted,
                    token_entropies,
                    sequence_entropies,
                    span_entropies,
                    span_length,
                };
                model.predict(&corpus, outputs, &mut execution).unwrap();
                assert_close(best(Some(&labels)), best(None), 1e-10);
                assert_all_close(&found[0], &marginals, 1e-10);
                assert_all_close(&found[1], &of_tokens, 1e-10);
                assert_close(found[2][0], entropy(&paths, 0.0, &mut parameters.clone()), 1e-10);
                for start in (0..length).filter(|_| span_length > 0 && !has_twin_arcs(&model)) {
                    let span = start..length.min(start + span_length);
                    let expected = entropy_of(&paths, |path| {
                        (path.labels[span.clone()].to_vec(), path.states[span.clone()].to_vec())
                    });
                    assert_close(found[3][start], expected, 1e-10);
                }
            }
        }
    }
}

/// Arcs that differ only in their weights, which spans tell apart and a list of labels and states does not.
fn has_twin_arcs(model: &CrfModel) -> bool {
    let arcs = &model.structure().arcs;
    arcs.iter().enumerate().any(|(index, arc)| arcs[..index].contains(arc))
}

#[test]
fn the_n_best_are_distinct_and_in_order_of_their_best_paths() {
    for (model, sentences) in cases() {
        let corpus = corpus(&model, &sentences);
        for ((index, sentence), count) in sentences.iter().enumerate().zip([1000, 2, 3, 1, 7]) {
            let mut best = BTreeMap::new();
            for path in paths(model.structure(), &model.parameters().unwrap(), sentence) {
                let score = best.entry(path.labels).or_insert(f64::NEG_INFINITY);
                *score = path.log_prob.max(*score);
            }
            let mut expected: Vec<f64> = best.values().copied().collect();
            expected.sort_by(|left, right| right.total_cmp(left));
            expected.truncate(count);
            let found = model.n_best(&corpus, index, count, &mut run()).unwrap();
            assert_all_close(&found.iter().map(|result| result.log_prob).collect::<Vec<_>>(), &expected, 1e-10);
            found.iter().for_each(|result| assert_close(result.log_prob, best.remove(&result.labels).unwrap(), 1e-10));
        }
    }
}

#[test]
fn a_huge_score_that_all_paths_share_changes_no_prediction() {
    for (seed, shape) in (0..).zip([Shape::PerLabel, Shape::PerArc, Shape::Both, Shape::SecondOrder]) {
        let random = &mut Rng::with_seed(seed);
        // The labels' sets have every feature, and the arcs' sets a bias alone.
        let mut structure = CrfStructure { set_features: vec![], ..structure(random, shape, 3, 0.0) };
        structure.set_sizes.fill(0);
        structure.set_sizes[..3].fill(DENSE_SET);
        let (ends, set) = (2 * structure.state_count as usize, 1 + FEATURES as usize);
        let is_shifted = |index: usize| !(ends..ends + 3 * set).contains(&index) || (index - ends) % set < 2;
        let model = random_model(random, structure, 3.0);
        // Shifting these loses no digit. Every token has feature 0, which follows its set's bias.
        let plain: Vec<f64> = model.parameters().unwrap().iter().map(|w| (w * 256.0).round() / 256.0).collect();
        let mut sentence = |length| Sentence {
            tokens: (0..length).map(|_| vec![(0, 1.0), (random.u32(1..FEATURES), 1.0)]).collect(),
            labels: vec![0; length],
            weight: 1.0,
        };
        let corpora = [1, 4, 300].map(|length| corpus(&model, &[sentence(length)]));
        for (corpus, shift) in corpora.iter().flat_map(|one| [1e6, -1e6, 1e9, 4e12, -4e12].map(|shift| (one, shift))) {
            let [expected, found] = [0.0, shift].map(|shift| {
                let moved = plain.iter().enumerate().map(|(index, w)| if is_shifted(index) { w + shift } else { *w });
                model.set_parameters(&moved.collect::<Vec<_>>()).unwrap();
                let mut numbers = vec![0.0; 3 * corpus.token_count()];
                let outputs = CrfPredictions { marginals: Some(&mut numbers), ..Default::default() };
                model.predict(corpus, outputs, &mut run()).unwrap();
                let best = model.n_best(corpus, 0, 5, &mut run()).unwrap();
                numbers.extend(best.iter().map(|result| result.log_prob));
                let labels: Vec<_> = best.into_iter().map(|result| result.labels).collect();
                (model.tag(corpus, &mut run()).unwrap(), labels, numbers)
            });
            assert_eq!((&found.0, &found.1), (&expected.0, &expected.1), "{shape:?} by {shift}");
            assert_all_close(&found.2, &expected.2, 1e-10);
        }
    }
}

/// Compares the slope along a random direction with central differences.
fn check_slope(random: &mut Rng, model: &CrfModel, objective: &CrfObjective) {
    let (parameters, step) = (model.parameters().unwrap(), 1e-5);
    let direction: Vec<f64> = parameters.iter().map(|_| random.f64() - 0.5).collect();
    let [above, below] = [step, -step].map(|step| {
        let moved: Vec<f64> = parameters.iter().zip(&direction).map(|(w, d)| w + step * d).collect();
        model.evaluate(objective, Some(&moved), None, &mut run()).unwrap().value
    });
    let mut gradient = parameters;
    model.evaluate(objective, None, Some(&mut gradient), &mut run()).unwrap();
    assert_close(gradient.iter().zip(&direction).map(|(g, d)| g * d).sum(), (above - below) / (2.0 * step), 2e-6);
}

#[test]
fn gradients_match_differences_at_every_row_width() {
    for (labels, shape) in (7..48)
        .step_by(2)
        .zip([Shape::PerLabel, Shape::PerLabel, Shape::PerArc, Shape::PerLabel, Shape::Both].into_iter().cycle())
    {
        let random = &mut Rng::with_seed(labels.into());
        let structure = structure(random, shape, labels, 0.0);
        let model = random_model(random, structure, 1.0);
        let corpus = corpus(&model, &[sentence(random, 20, labels), sentence(random, 7, labels)]);
        let prior = Prior::Hyperbolic { slope: 0.2, sharpness: 10.0 };
        check_slope(
            random,
            &model,
            &CrfObjective { labelled: Some(&corpus), unlabelled: Some(&corpus), entropy_weight: 2.0, prior },
        );
    }
}

#[test]
fn a_sequence_of_several_windows_has_the_right_gradient_and_path() {
    let random = &mut Rng::with_seed(1);
    let structure = structure(random, Shape::PerArc, 64, 0.0);
    let model = random_model(random, structure, 2.0);
    let corpus = corpus(&model, &[sentence(random, 3, 64), sentence(random, 600, 64)]);
    let objective =
        CrfObjective { labelled: Some(&corpus), unlabelled: Some(&corpus), entropy_weight: 1.0, prior: Prior::Flat };
    check_slope(random, &model, &objective);
    assert_eq!(
        model.tag(&corpus, &mut run()).unwrap()[3..],
        model.n_best(&corpus, 1, 2, &mut run()).unwrap()[0].labels
    );
}

#[test]
fn a_long_uniform_sequence_has_no_entropy_gradient() {
    let random = &mut Rng::with_seed(2);
    let structure = structure(random, Shape::PerLabel, 2, 0.0);
    let model = random_model(random, structure, 0.0);
    let corpus = corpus(&model, &[Sentence { weight: 1.0, ..sentence(random, 100_000, 2) }]);
    let mut gradient = model.parameters().unwrap();
    let objective = CrfObjective { unlabelled: Some(&corpus), entropy_weight: -1.0, ..Default::default() };
    let found = model.evaluate(&objective, None, Some(&mut gradient), &mut run()).unwrap();
    assert_close(found.entropy, 100_001.0 * 2f64.ln(), 1e-14);
    assert!(gradient.iter().all(|slope| slope.abs() < 1e-9), "{gradient:?}");
}

#[test]
fn a_path_that_falls_out_of_range_and_recovers_is_not_lost() {
    // Two states that never meet. The second loses 100 a token for ten tokens, and then wins it all back.
    let structure = CrfStructure {
        state_count: 2,
        label_count: 2,
        feature_count: 1,
        arcs: (0..2).map(|state| CrfArc { source: state, target: state, label: state }).collect(),
        arc_set_counts: vec![0, 1],
        arc_sets: vec![0],
        set_sizes: vec![DENSE_SET],
        set_features: vec![],
    };
    let model = CrfModel::new(structure, None, None).unwrap();
    model.set_parameters(&[0.0, 0.0, 0.0, 0.0, 0.0, 100.0]).unwrap();
    let tokens = (0..20).map(|token| vec![(0, if token < 10 { -1.0 } else { 1.0 })]).collect();
    let corpus = corpus(&model, &[Sentence { tokens, labels: vec![1; 20], weight: 1.0 }]);
    let objective = CrfObjective { labelled: Some(&corpus), unlabelled: Some(&corpus), ..Default::default() };
    let found = model.evaluate(&objective, None, None, &mut run()).unwrap();
    assert_all_close(&[found.log_likelihood, found.entropy], &[-(2f64.ln()), 2f64.ln()], 1e-12);
}
