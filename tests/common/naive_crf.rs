//! Small random CRFs, and everything about them by listing their paths.

use std::collections::BTreeMap;

use fastrand::Rng;
use seqlattice::{CrfArc, CrfCorpus, CrfModel, CrfSequences, CrfStructure, DENSE_SET, Ids, UNKNOWN_LABEL};

use super::log_sum;

#[derive(Clone, Debug, Default)]
pub struct Sentence {
    /// Each token's features and their values.
    pub tokens: Vec<Vec<(u32, f64)>>,
    pub labels: Vec<u32>,
    pub weight: f64,
}

pub fn corpus(model: &CrfModel, sentences: &[Sentence]) -> CrfCorpus {
    with_sequences(sentences, |sequences| CrfCorpus::new(model, sequences)).unwrap()
}

pub fn with_sequences<T>(sentences: &[Sentence], job: impl FnOnce(&CrfSequences) -> T) -> T {
    let tokens = || sentences.iter().flat_map(|sentence| &sentence.tokens);
    let (features, values): (Vec<u32>, Vec<f64>) = tokens().flatten().copied().unzip();
    job(&CrfSequences {
        lengths: &sentences.iter().map(|sentence| sentence.tokens.len() as u32).collect::<Vec<_>>(),
        feature_counts: &tokens().map(|token| token.len() as u32).collect::<Vec<_>>(),
        features: Ids::Numbers(&features),
        values: values.iter().any(|&value| value != 1.0).then_some(&values),
        labels: Some(Ids::Numbers(&sentences.iter().flat_map(|sentence| sentence.labels.clone()).collect::<Vec<_>>())),
        weights: Some(&sentences.iter().map(|sentence| sentence.weight).collect::<Vec<_>>()),
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Features for each label, and a bias for each arc.
    PerLabel,
    /// Features for each arc.
    PerArc,
    /// Features for each label and for each arc.
    Both,
    /// States are pairs of labels, with features for each label.
    SecondOrder,
    /// One state, with an arc for each label.
    OneState,
    /// Any arcs, with any sets.
    Arbitrary,
}

pub const SHAPES: [Shape; 6] =
    [Shape::PerLabel, Shape::PerArc, Shape::Both, Shape::SecondOrder, Shape::OneState, Shape::Arbitrary];
pub const FEATURES: u32 = 7;

/// Each arc is left out with probability `gaps`.
pub fn structure(random: &mut Rng, shape: Shape, labels: u32, gaps: f64) -> CrfStructure {
    let states = match shape {
        Shape::SecondOrder => labels * labels,
        Shape::OneState => 1,
        Shape::Arbitrary => random.u32(1..10),
        _ => labels,
    };
    let mut made =
        CrfStructure { state_count: states, label_count: labels, feature_count: FEATURES, ..Default::default() };
    let add_set = |made: &mut CrfStructure, random: &mut Rng, featured: bool| {
        let dense = featured && random.u8(..4) == 0;
        let features: Vec<u32> = (0..FEATURES).filter(|&f| featured && !dense && random.u32(..=f * f) == 0).collect();
        made.set_sizes.push(if dense { DENSE_SET } else { features.len() as u32 });
        made.set_features.extend(features);
        made.set_sizes.len() as u32 - 1
    };
    (0..labels).for_each(|_| _ = add_set(&mut made, random, true));
    for (source, label) in (0..states).flat_map(|source| (0..labels).map(move |label| (source, label))) {
        if !made.arcs.is_empty() && random.f64() < gaps {
            continue;
        }
        let own = add_set(&mut made, random, !matches!(shape, Shape::PerLabel | Shape::SecondOrder));
        let (target, label, sets) = match shape {
            Shape::PerLabel | Shape::Both => (label, label, vec![label, own]),
            Shape::PerArc => (label, label, vec![own]),
            Shape::SecondOrder => (source % labels * labels + label, label, vec![own, label]),
            Shape::OneState => (0, label, vec![own]),
            Shape::Arbitrary => {
                (random.u32(..states), random.u32(..labels), (0..random.u8(..4)).map(|_| random.u32(..=own)).collect())
            }
        };
        made.arcs.push(CrfArc { source, target, label });
        made.arc_set_counts.push(sets.len() as u32);
        made.arc_sets.extend(sets);
    }
    made
}

pub fn random_model(random: &mut Rng, structure: CrfStructure, spread: f64) -> CrfModel {
    let parameters: Vec<f64> = (0..structure.parameter_count()).map(|_| spread * (2.0 * random.f64() - 1.0)).collect();
    let model = CrfModel::new(structure, None, None).unwrap();
    model.set_parameters(&parameters).unwrap();
    model
}

/// Its features include one that no model has, and repeats.
pub fn sentence(random: &mut Rng, length: usize, labels: u32) -> Sentence {
    let binary = random.bool();
    let feature = |random: &mut Rng| (random.u32(..=FEATURES), if binary { 1.0 } else { 3.0 * random.f64() - 1.0 });
    Sentence {
        tokens: (0..length).map(|_| (0..random.u8(..5)).map(|_| feature(random)).collect()).collect(),
        labels: (0..length).map(|_| random.u32(..labels)).collect(),
        weight: if random.bool() { 1.0 } else { 3.0 * random.f64() },
    }
}

pub struct Path {
    pub probability: f64,
    pub log_prob: f64,
    pub labels: Vec<u32>,
    /// After each token.
    pub states: Vec<u32>,
    /// Each parameter in its score, and the factor that it has there.
    terms: Vec<(usize, f64)>,
}

/// Every possible path.
pub fn paths(structure: &CrfStructure, parameters: &[f64], sentence: &Sentence) -> Vec<Path> {
    let (mut listed, mut next) = (structure.set_features.iter().copied(), 2 * structure.state_count as usize);
    let mut sets: Vec<(usize, Vec<u32>)> = Vec::new();
    for &size in &structure.set_sizes {
        let features: Vec<u32> = if size == DENSE_SET {
            (0..structure.feature_count).collect()
        } else {
            listed.by_ref().take(size as usize).collect()
        };
        let bias = next;
        next = bias + 1 + features.len();
        sets.push((bias, features));
    }
    let mut listed = structure.arc_sets.iter();
    let sets_of_arcs: Vec<Vec<_>> = structure
        .arc_set_counts
        .iter()
        .map(|&count| listed.by_ref().take(count as usize).map(|&set| &sets[set as usize]).collect())
        .collect();

    let mut partial: Vec<_> =
        (0..structure.state_count).map(|state| (vec![state], vec![], vec![(2 * state as usize, 1.0)])).collect();
    for token in &sentence.tokens {
        let mut longer = Vec::new();
        for (states, labels, terms) in &partial {
            for (arc, sets) in
                structure.arcs.iter().zip(&sets_of_arcs).filter(|(arc, _)| Some(&arc.source) == states.last())
            {
                let mut terms = terms.clone();
                for (bias, features) in sets {
                    terms.push((*bias, 1.0));
                    terms.extend(token.iter().filter_map(|(feature, value)| {
                        Some((bias + 1 + features.binary_search(feature).ok()?, *value))
                    }));
                }
                longer.push(([&states[..], &[arc.target]].concat(), [&labels[..], &[arc.label]].concat(), terms));
            }
        }
        partial = longer;
    }
    let mut paths = Vec::new();
    for (states, labels, mut terms) in partial {
        terms.push((2 * states[states.len() - 1] as usize + 1, 1.0));
        let log_prob = terms.iter().map(|&(parameter, factor)| parameters[parameter] * factor).sum();
        paths.push(Path { probability: 0.0, log_prob, labels, states: states[1..].to_vec(), terms });
    }
    paths.retain(|path| path.log_prob > f64::NEG_INFINITY);
    let log_z = log_sum(paths.iter().map(|path| path.log_prob));
    for path in &mut paths {
        path.log_prob -= log_z;
        path.probability = path.log_prob.exp();
    }
    paths
}

fn add_counts(gradient: &mut [f64], path: &Path, scale: f64) {
    path.terms.iter().for_each(|&(parameter, factor)| gradient[parameter] += scale * factor);
}

/// The weighted value, or `None` if no path has the labels. Adds its gradient.
pub fn log_likelihood(paths: &[Path], sentence: &Sentence, gradient: &mut [f64]) -> Option<f64> {
    let agrees = |path: &&Path| {
        path.labels.iter().zip(&sentence.labels).all(|(&own, &given)| given == UNKNOWN_LABEL || own == given)
    };
    let value =
        Some(log_sum(paths.iter().filter(agrees).map(|path| path.log_prob))).filter(|value| value.is_finite())?;
    paths.iter().for_each(|path| add_counts(gradient, path, -sentence.weight * path.probability));
    paths
        .iter()
        .filter(agrees)
        .for_each(|path| add_counts(gradient, path, sentence.weight * (path.log_prob - value).exp()));
    Some(sentence.weight * value)
}

/// Adds `scale` times its gradient.
pub fn entropy(paths: &[Path], scale: f64, gradient: &mut [f64]) -> f64 {
    let entropy: f64 = paths.iter().map(|path| -path.probability * path.log_prob).sum();
    paths.iter().for_each(|path| add_counts(gradient, path, -scale * path.probability * (path.log_prob + entropy)));
    entropy
}

/// The entropy of some function of the path.
pub fn entropy_of<K: Ord>(paths: &[Path], key: impl Fn(&Path) -> K) -> f64 {
    let mut masses = BTreeMap::new();
    paths.iter().for_each(|path| *masses.entry(key(path)).or_insert(0.0) += path.probability);
    masses.into_values().filter(|&p| p > 0.0).map(|p: f64| -p * p.ln()).sum()
}
