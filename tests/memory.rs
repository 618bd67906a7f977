//! Whichever large allocation fails, the call returns `OutOfMemory` and the process lives.

// That feature has a global allocator of its own.
#![cfg(not(feature = "jni"))]
#![allow(unsafe_code)]

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use common::*;
use fastrand::Rng;
use seqlattice::*;

/// No buffer of a fixed size is this large, so a larger one grows with the input.
const LARGE: usize = 70_000;

thread_local! {
    /// How many more large allocations this thread may make.
    static ALLOWANCE: Cell<usize> = const { Cell::new(usize::MAX) };
    /// The bytes that this thread has allocated, less those that it has freed.
    static HELD: Cell<isize> = const { Cell::new(0) };
}

struct Rationed;

unsafe impl GlobalAlloc for Rationed {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() >= LARGE && ALLOWANCE.replace(ALLOWANCE.get().saturating_sub(1)) == 0 {
            return std::ptr::null_mut();
        }
        HELD.set(HELD.get() + layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.set(HELD.get() - layout.size() as isize);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Rationed = Rationed;

/// Fails each of the call's large allocations in turn, and then none.
#[track_caller]
fn starved<T>(mut call: impl FnMut(&mut Execution) -> Result<T>) -> T {
    let mut allowance = 0;
    loop {
        ALLOWANCE.set(allowance);
        let outcome = call(&mut Execution { threads: 1, ..run() });
        ALLOWANCE.set(usize::MAX);
        match outcome {
            Err(Error::OutOfMemory { .. }) => allowance += 1 + allowance / 16,
            other => {
                assert!(allowance > 0, "the input is too small to test anything");
                return other.unwrap();
            }
        }
    }
}

fn words(count: usize, length: usize, letters: u32) -> Vec<String> {
    let mut random = Rng::with_seed(count as u64);
    let mut letter = || char::from_u32(0x4e00 + random.u32(..letters)).unwrap();
    (0..count).map(|_| (0..length).map(|_| letter()).collect()).collect()
}

fn borrowed(words: &[String]) -> Vec<&str> {
    words.iter().map(String::as_str).collect()
}

#[test]
fn the_edit_model_survives() {
    let (model, words, long) = (text_model(), words(20_000, 3, 12_000), words(1, 20_000, 50).remove(0));
    let (words, long) = (&borrowed(&words)[..], long.as_str());
    let corpus = starved(|_| EditCorpus::new(&model, &words[1..], &words[..words.len() - 1], None));
    starved(|run| model.em_step(&corpus, run));
    let counts = starved(|run| model.expected_counts(&corpus, run));
    starved(|_| EditCounts::merge(&[&counts, &counts]));
    starved(|_| model.apply_counts(&counts));
    let bytes = starved(|_| counts.to_bytes());
    starved(|_| EditCounts::from_bytes(&bytes));
    let bytes = starved(|_| model.to_bytes());
    starved(|_| EditModel::from_bytes(&bytes));
    starved(|_| model.edits());
    starved(|_| model.to_json());

    let mut scores = vec![0.0; words.len()];
    starved(|run| model.log_prob_matrix(words, &words[..1], &mut scores, run));
    starved(|run| model.log_prob_batch(&[long][..], &[&long[..90]][..], &mut scores[..1], run));
    starved(|_| model.log_prob(&long[..90], long));
    starved(|run| model.align(long, &long[..90], run));
    starved(|run| model.sample(words[0], 20_000, 1, run));
    starved(|run| model.best_outputs(words[0], 10, 10, run));
    let long_pair = EditCorpus::new(&model, &[long][..], &[&long[..90]][..], None).unwrap();
    starved(|run| model.expected_counts(&long_pair, run));

    let index = starved(|run| EditIndex::new(&model, words, None, run));
    starved(|run| index.search(words[0], &SearchOptions { limit: usize::MAX, ..Default::default() }, run));
    let few = EditIndex::new(&model, &words[..100], None, &mut run()).unwrap();
    starved(|run| few.search(long, &Default::default(), run));
}

#[test]
fn the_context_model_survives() {
    let model = EditModel::new(&EditModelOptions { kind: EditModelKind::Context, ..Default::default() }).unwrap();
    let (words, long) = (words(10_000, 2, 30), words(1, 10_000, 30).remove(0));
    let (words, long) = (&borrowed(&words)[..], long.as_str());
    let corpus = EditCorpus::new(&model, &words[1..1000], &words[..999], None).unwrap();
    model.em_step(&corpus, &mut run()).unwrap();
    starved(|run| model.em_step(&corpus, run));
    let bytes = starved(|_| model.to_bytes());
    starved(|_| EditModel::from_bytes(&bytes));
    starved(|_| model.log_prob(long, &long[..90]));
    let index = starved(|run| EditIndex::new(&model, words, None, run));
    starved(|run| index.search(words[0], &Default::default(), run));
}

#[test]
fn the_crf_survives() {
    let (features, labels) = (words(30_000, 2, 150), words(30_000, 1, 5));
    let (features, labels) = (borrowed(&features), borrowed(&labels));
    let data = CrfSequences {
        lengths: &[vec![1; 20_000], vec![10_000]].concat(),
        feature_counts: &vec![1; features.len()],
        features: Ids::Names(&features),
        values: None,
        labels: Some(Ids::Names(&labels)),
        weights: None,
    };
    let model = starved(|_| CrfModel::first_order(&data, CrfSupport::Seen));
    let corpus = starved(|_| CrfCorpus::new(&model, &data));
    let options = CrfTrainOptions { max_iterations: 2, l1: 0.1, ..Default::default() };
    starved(|run| model.train(&corpus, Some(&corpus), Some(&corpus), &options, run));
    let bytes = starved(|_| model.to_bytes());
    let model = starved(|_| CrfModel::from_bytes(&bytes));
    starved(|run| model.tag(&corpus, run));
    starved(|run| model.n_best(&corpus, 20_000, 3, run));
    let mut spans = vec![0.0; features.len()];
    starved(|run| {
        model.predict(
            &corpus,
            CrfPredictions { span_entropies: Some(&mut spans), span_length: 2, ..Default::default() },
            run,
        )
    });
}

#[test]
fn a_crf_holds_no_memory_for_a_freed_corpus_or_for_unused_feature_numbers() {
    let (labels, features): (Vec<u32>, Vec<u32>) =
        (0..20_000).map(|token| (token % 50, u32::MAX - 1 - token % 7)).unzip();
    let data = CrfSequences {
        lengths: &[20_000],
        feature_counts: &vec![1; 20_000],
        features: Ids::Numbers(&features),
        values: None,
        labels: Some(Ids::Numbers(&labels)),
        weights: None,
    };
    let (before, run) = (HELD.get(), &mut Execution { threads: 1, ..run() });
    let model = CrfModel::first_order(&data, CrfSupport::Seen).unwrap();
    let corpus = CrfCorpus::new(&model, &data).unwrap();
    let objective = CrfObjective { unlabelled: Some(&corpus), entropy_weight: 1.0, ..Default::default() };
    model.evaluate(&objective, None, Some(&mut model.parameters().unwrap()), run).unwrap();
    drop(corpus);
    assert!(HELD.get() - before < 2_000_000, "{} bytes", HELD.get() - before);
}

#[test]
fn the_entropy_lattice_survives() {
    let (length, scores) = (20_000, vec![0.5; 80_000]);
    let scores = EntropyScores::Arcs { scores: &scores, ends: Default::default() };
    let (mut gradient, mut best) = (vec![0.0; 4 * length], vec![0; length]);
    let chain = EntropyLattice { length, topology: Topology::dense(2), scores };
    starved(|_| {
        let (arc_gradient, best_arcs) = (Some(&mut gradient[..]), Some(&mut best[..]));
        chain.run(1.0, &mut EntropyResults { arc_gradient, best_arcs, spans: true, ..Default::default() })
    });
}
