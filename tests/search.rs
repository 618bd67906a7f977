//! The index gives exactly what scoring every candidate does.

mod common;

use common::*;
use fastrand::Rng;
use proptest::prelude::*;
use seqlattice::*;

const SCRIPTS: [&str; 4] = ["abcdefghijklmnop -", "абвгдежзик", "东南西北中发白😀𠀋", "ab"];

fn word(random: &mut Rng, script: &str, length: usize) -> String {
    let letters: Vec<char> = script.chars().collect();
    (0..length).map(|_| letters[random.usize(..letters.len())]).collect()
}

/// A noisy copy, which goes letter for letter into the script `to`.
fn misspelt(random: &mut Rng, text: &str, (from, to): (&str, &str), noise: u8) -> String {
    let convert = |c| from.chars().position(|other| other == c).and_then(|k| to.chars().cycle().nth(k)).unwrap_or(c);
    let edit = |c| match random.u8(..noise) {
        0 => String::new(),
        1 => word(random, to, 1),
        2 => format!("{}{}", convert(c), word(random, to, 1)),
        _ => convert(c).to_string(),
    };
    text.chars().map(edit).collect()
}

fn trained(random: &mut Rng, scripts: (&str, &str), kind: EditModelKind, steps: usize) -> EditModel {
    let model = EditModel::new(&EditModelOptions { kind, ..Default::default() }).unwrap();
    let inputs: Vec<String> = (0..300).map(|k| word(random, scripts.0, 3 + k % 7)).collect();
    let outputs: Vec<String> = inputs.iter().map(|input| misspelt(random, input, scripts, 30)).collect();
    let corpus = EditCorpus::new(&model, &views(&inputs)[..], &views(&outputs)[..], None).unwrap();
    for _ in 0..steps {
        model.em_step(&corpus, &mut run()).unwrap();
    }
    model
}

fn views(strings: &[String]) -> Vec<Sequence<'_>> {
    strings.iter().map(|string| string.as_str().into()).collect()
}

fn top(limit: usize) -> SearchOptions {
    SearchOptions { limit, ..Default::default() }
}

/// Checks several limits and thresholds against a sorted scan, bit for bit.
fn assert_exact(model: &EditModel, candidates: &[Sequence], weights: Option<&[f64]>, queries: &[Sequence]) {
    let index = EditIndex::new(model, candidates, weights, &mut run()).unwrap();
    for (mut execution, &query) in every_level()
        .flat_map(|level| queries.iter().map(move |query| (Execution { simd: level.simd, ..run() }, query)))
    {
        let mut log_probs = vec![0.0; candidates.len()];
        model.log_prob_matrix(candidates, &[query], &mut log_probs, &mut execution).unwrap();
        let scored = |k: usize| (k, log_probs[k] + weights.map_or(0.0, |weights| weights[k].ln()), log_probs[k]);
        let mut all: Vec<_> = (0..candidates.len()).map(scored).filter(|hit| hit.1.is_finite()).collect();
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        let score_at = |rank: usize| all.get(rank).map_or(-1e9, |hit| hit.1);
        let above = [(usize::MAX, score_at(20)), (5, score_at(2)), (3, score_at(0) + 1e-9)];
        for (limit, min_score) in [1, 3, 10, 200, usize::MAX].map(|k| (k, f64::NEG_INFINITY)).into_iter().chain(above) {
            let hits = index.search(query, &SearchOptions { limit, min_score }, &mut execution).unwrap();
            let found: Vec<_> = hits.iter().map(|hit| (hit.position, hit.score, hit.log_prob)).collect();
            let expected: Vec<_> = all.iter().copied().filter(|hit| hit.1 >= min_score).take(limit).collect();
            assert!(
                found == expected,
                "{query:?}, {limit}, {min_score}: {:?}",
                found.iter().zip(&expected).find(|(a, b)| a != b)
            );
            assert!(hits.iter().all(|hit| (0.0..=1.0).contains(&hit.confidence)));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, max_shrink_iters: 0, rng_seed: proptest::test_runner::RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn results_are_those_of_a_scan(
        seed: u64,
        (from, to) in (0..4usize, 0..8usize),
        steps in prop::sample::select(&[0, 1, 8, 8, 8]),
        baseline in prop::bool::weighted(0.1),
        weight_range in prop::sample::select(&[0.0, 0.0, 3.0, 220.0]),
    ) {
        let (random, scripts) = (&mut Rng::with_seed(seed), (SCRIPTS[from], *SCRIPTS.get(to).unwrap_or(&SCRIPTS[from])));
        let model = trained(random, scripts, if baseline { EditModelKind::Baseline } else { EditModelKind::Backoff }, steps);
        let unseen = format!("{}ñ☃", scripts.0);
        let mut candidates: Vec<String> = (0..1500).map(|k| word(random, &unseen, k % 19)).collect();
        for k in 0..500 {
            let relative = misspelt(random, &candidates[k], (scripts.0, scripts.0), if k % 2 == 0 { 255 } else { 15 });
            candidates.push(relative);
        }
        random.shuffle(&mut candidates);
        let weight = |k| if k % 50 == 0 { 0.0 } else { (weight_range * (random.f64() * 2.0 - 1.0)).round().exp() };
        let weights: Vec<f64> = (0..candidates.len()).map(weight).collect();
        let mut queries: Vec<String> = candidates[..4].iter().map(|text| misspelt(random, text, scripts, 15)).collect();
        queries.extend([String::new(), word(random, "☃☂ñ", 9), word(random, scripts.1, 7), word(random, scripts.1, 26)]);
        assert_exact(&model, &views(&candidates), (weight_range > 0.0).then_some(&weights), &views(&queries));
    }
}

#[test]
fn long_records_are_ranked_exactly() {
    let (random, scripts) = (&mut Rng::with_seed(1), (SCRIPTS[0], SCRIPTS[0]));
    let model = trained(random, scripts, EditModelKind::Backoff, 8);
    let stems: Vec<String> = (0..40).map(|k| word(random, scripts.0, 30 + 2 * k)).collect();
    let mut candidates: Vec<String> = (0..600).map(|k| misspelt(random, &stems[k % 40], scripts, 40)).collect();
    let mut queries: Vec<String> = [0, 39].map(|k| misspelt(random, &stems[k], scripts, 20)).into();
    assert_exact(&model, &views(&candidates), None, &views(&queries));

    // These are too long for the trie, and for plain doubles.
    candidates.extend([word(random, scripts.0, 1001), word(random, scripts.0, 1200)]);
    assert_exact(&model, &views(&candidates), None, &views(&queries[..1]));
    queries = vec![misspelt(random, &candidates[601], scripts, 20)];
    assert_exact(&model, &views(&candidates[595..]), None, &views(&queries));
}

#[test]
fn symbols_are_ranked_exactly_and_impossible_candidates_are_left_out() {
    let random = &mut Rng::with_seed(2);
    // Symbols 6 and 7 can only be copied, and the larger alphabet has no dense table.
    for (input_size, output_size, count) in [(8, 6, 1500), (400, 400, 9000)] {
        let model = symbol_model(input_size, output_size);
        let pairs: Vec<_> = (0..count).map(|k| noisy_pair(random, 3 + k % 9, input_size)).collect();
        let possible = pairs[..150].iter().map(|pair| (pair.0.clone(), pair.0[1..].to_vec(), 1.0));
        model.em_step(&symbol_corpus(&model, &possible.collect::<Vec<_>>()), &mut run()).unwrap();
        let candidates: Vec<Sequence> = pairs.iter().map(|pair| pair.0[..].into()).chain([Sequence::Null]).collect();
        let queries: Vec<Sequence> = pairs[..5].iter().map(|pair| pair.1[..].into()).collect();
        assert_exact(&model, &candidates, None, &queries);
    }
}

#[test]
fn an_index_keeps_its_model() {
    let model = text_model();
    let index = EditIndex::new(&model, &["philip", "fillip"][..], None, &mut run()).unwrap();
    let before = index.search("filip", &top(2), &mut run()).unwrap();
    model.em_step(&text_corpus(&model, &[("phil", "fil")]), &mut run()).unwrap();
    assert_ne!(model.log_prob("fillip", "filip").unwrap(), before[0].log_prob);
    drop(model);
    assert_eq!(index.search("filip", &top(2), &mut run()).unwrap(), before);
}

#[test]
fn a_batch_agrees_with_single_searches_even_after_a_cancelled_one() {
    let (random, scripts) = (&mut Rng::with_seed(3), (SCRIPTS[0], SCRIPTS[0]));
    let model = trained(random, scripts, EditModelKind::Backoff, 5);
    let words: Vec<String> = (0..5200).map(|k| word(random, scripts.0, 4 + k % 6)).collect();
    let (index, queries) =
        (EditIndex::new(&model, &views(&words[200..])[..], None, &mut run()).unwrap(), views(&words[..200]));
    let singly: Vec<_> = queries.iter().map(|&query| index.search(query, &top(5), &mut run()).unwrap()).collect();

    let mut stop = |progress: &Progress| if progress.fraction > 0.0 { Err(Error::Cancelled) } else { Ok(()) };
    let stopped =
        index.search_batch(&queries[..], &top(5), &mut Execution { progress: Some(&mut stop), threads: 1, ..run() });
    assert!(matches!(stopped, Err(Error::Cancelled)));
    assert_eq!(index.search_batch(&queries[..], &top(5), &mut Execution { threads: 3, ..run() }).unwrap(), singly);
}

#[test]
fn confidence_tells_removed_answers_apart_better_than_the_score() {
    let (random, scripts) = (&mut Rng::with_seed(4), (SCRIPTS[0], SCRIPTS[1]));
    let model = trained(random, scripts, EditModelKind::Backoff, 12);
    let words: Vec<String> = (0..700).map(|k| word(random, scripts.0, 4 + k % 20)).collect();
    let index = EditIndex::new(&model, &views(&words[200..])[..], None, &mut run()).unwrap();
    let best = |text: &String| index.search(&*misspelt(random, text, scripts, 15), &top(1), &mut run()).unwrap()[0];
    let hits: Vec<Hit> = words[..400].iter().map(best).collect();
    let separation = |measure: fn(&Hit) -> f64| {
        let wins = |present| hits[..200].iter().filter(|absent| measure(present) > measure(absent)).count();
        hits[200..].iter().map(wins).sum::<usize>() as f64 / 40_000.0
    };
    let (confidence, score) = (separation(|hit| hit.confidence), separation(|hit| hit.score));
    assert!(confidence > 0.9 && confidence > score + 0.05, "{confidence} against {score}");
}

#[test]
fn bad_input_is_refused_by_name() {
    let (model, words) = (text_model(), &["a", "b"][..]);
    for weight in [-1.0, f64::NAN, f64::INFINITY] {
        assert_refused(EditIndex::new(&model, words, Some(&[1.0, weight]), &mut run()), "weights[1]");
    }
    assert_refused(EditIndex::new(&model, words, Some(&[1.0]), &mut run()), "2 candidates but 1 weights");
    assert_refused(
        EditIndex::new(&model, &[Sequence::Null, Sequence::Utf8(b"\xff")][..], None, &mut run()),
        "candidates[1]",
    );
    let index = EditIndex::new(&model, words, None, &mut run()).unwrap();
    assert_refused(index.search("a", &top(0), &mut run()), "limit is 0");
    assert_refused(index.search("a", &SearchOptions { limit: 1, min_score: f64::NAN }, &mut run()), "NaN");
    assert_refused(index.search_batch(&["a".into(), Sequence::Null][..], &top(1), &mut run()), "queries[1]");
    for empty in [
        EditIndex::new(&model, &words[..0], None, &mut run()),
        EditIndex::new(&model, words, Some(&[0.0; 2]), &mut run()),
    ] {
        assert_eq!(empty.unwrap().search("a", &top(1), &mut run()).unwrap(), []);
    }
}

#[test]
fn indexing_and_aligning_can_be_cancelled_under_way() {
    let mut cancel = |progress: &Progress| if progress.fraction > 0.0 { Err(Error::Cancelled) } else { Ok(()) };
    let (model, execution) = (text_model(), &mut Execution { progress: Some(&mut cancel), ..run() });
    assert!(matches!(EditIndex::new(&model, &vec!["a"; 100_000][..], None, execution), Err(Error::Cancelled)));
    let long = &*"ab".repeat(10_000);
    assert!(matches!(model.align(long, long, execution), Err(Error::Cancelled)));
}

#[test]
fn an_empty_index_of_a_context_model_takes_a_long_query() {
    let model = EditModel::new(&EditModelOptions { kind: EditModelKind::Context, ..Default::default() }).unwrap();
    let index = EditIndex::new(&model, &["a"][..0], None, &mut run()).unwrap();
    assert_eq!(index.search("more than eight symbols", &top(1), &mut run()).unwrap(), []);
}
