//! Saved records of every kind, with and without a mended length and checksum. Whatever loads must then work.

#![no_main]

use seqlattice::*;

const HEADER_BYTES: usize = 24;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    load(bytes);
    if bytes.len() >= HEADER_BYTES + 4 {
        let mut mended = bytes[..bytes.len() - 4].to_vec();
        let payload = (mended.len() - HEADER_BYTES) as u64;
        mended[HEADER_BYTES - 8..HEADER_BYTES].copy_from_slice(&payload.to_le_bytes());
        mended.extend(crc32fast::hash(&mended).to_le_bytes());
        load(&mended);
    }
});

fn load(bytes: &[u8]) {
    if let Some(model) = accepted(EditModel::from_bytes(bytes)) {
        use_edit_model(&model);
    }
    if let Some(counts) = accepted(EditCounts::from_bytes(bytes)) {
        accepted(EditCounts::merge(&[&counts, &counts]));
        let backoff = &include_bytes!("../../tests/fixtures/backoff-model.seqlattice")[..];
        let context = &include_bytes!("../../tests/fixtures/context-model.seqlattice")[..];
        for model in [backoff, context].map(|bytes| EditModel::from_bytes(bytes).unwrap()) {
            accepted(model.apply_counts(&counts)).inspect(|()| use_edit_model(&model));
        }
    }
    if let Some(model) = accepted(CrfModel::from_bytes(bytes)) {
        use_crf(&model);
    }
}

fn accepted<T>(outcome: Result<T>) -> Option<T> {
    assert!(!matches!(outcome, Err(Error::Internal(_))));
    outcome.ok()
}

fn use_edit_model(model: &EditModel) {
    let run = &mut Execution::default();
    let strings: [Sequence; 2] = match model.info().encoding {
        Encoding::Symbols => [Sequence::Symbols(&[0, 0]), Sequence::Symbols(&[0])],
        _ => ["bär卡q".into(), "baerkz".into()],
    };
    let [input, output] = strings;
    let Some(score) = accepted(model.log_prob(input, output)) else { return };
    assert!(score <= 1e-9, "{score}");
    accepted(model.align(input, output, &mut Execution::default()));
    accepted(model.to_json());
    if let Some(index) = accepted(EditIndex::new(model, &strings[..], None, &mut Execution::default())) {
        let hits = index.search(output, &Default::default(), run).unwrap();
        assert!(hits.iter().all(|hit| (0.0..=1.0).contains(&hit.confidence)));
    }
    let corpus = EditCorpus::new(model, &strings[..1], &strings[1..], None).unwrap();
    assert!(!accepted(model.em_step(&corpus, run)).is_some_and(f64::is_nan));
    EditModel::from_bytes(&model.to_bytes().unwrap()).unwrap();
}

fn use_crf(model: &CrfModel) {
    let run = &mut Execution::default();
    let data = CrfSequences {
        lengths: &[3],
        feature_counts: &[1, 0, 1],
        features: Ids::Numbers(&[0, 1]),
        values: None,
        labels: Some(Ids::Numbers(&[0, UNKNOWN_LABEL, 0])),
        weights: None,
    };
    let Some(corpus) = accepted(CrfCorpus::new(model, &data)) else { return };
    accepted(model.tag(&corpus, run));
    accepted(model.n_best(&corpus, 0, 3, run));
    let options = CrfTrainOptions { max_iterations: 2, ..Default::default() };
    let report = accepted(model.train(&corpus, Some(&corpus), None, &options, run));
    assert!(!report.is_some_and(|report| report.objective.is_nan()));
    CrfModel::from_bytes(&model.to_bytes().unwrap()).unwrap();
}
