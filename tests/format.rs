//! Saved models and counts.

mod common;

use std::fs;

use common::*;
use seqlattice::*;

const MODEL: &[u8] = include_bytes!("fixtures/backoff-model.seqlattice");
const COUNTS: &[u8] = include_bytes!("fixtures/backoff-counts.seqlattice");
const CONTEXT_MODEL: &[u8] = include_bytes!("fixtures/context-model.seqlattice");
const CONTEXT_COUNTS: &[u8] = include_bytes!("fixtures/context-counts.seqlattice");

const PAIRS: [(&str, &str); 2] = [("Bär", "baer"), ("卡a", "ka")];

/// A context model keeps no parameter for what it has seen only once.
fn corpus_for(model: &EditModel) -> EditCorpus {
    text_corpus(model, &PAIRS.repeat(if model.info().kind == EditModelKind::Context { 4 } else { 1 }))
}

/// The recipe of the fixtures: a model after two steps, and the counts of its third.
fn model_and_counts(kind: EditModelKind) -> (EditModel, EditCounts) {
    let alphabet = AlphabetOptions::Text { form: TextForm { normalize: true, fold_case: true }, characters: "z" };
    let model = EditModel::new(&EditModelOptions { kind, alphabet, smoothing: 2.0 }).unwrap();
    let corpus = corpus_for(&model);
    (0..2).for_each(|_| drop(model.em_step(&corpus, &mut run())));
    let counts = model.expected_counts(&corpus, &mut run()).unwrap();
    (model, counts)
}

fn probe(model: &EditModel) -> [f64; 3] {
    [("BÄR", "baer"), ("卡q", "kq"), ("", "z")].map(|(x, y)| model.log_prob(x, y).unwrap())
}

fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    let end = bytes.len() - 4;
    let checksum = crc32fast::hash(&bytes[..end]);
    bytes[end..].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

/// The scores are those of the release that saved the models, whatever training has become since.
#[test]
fn the_first_format_still_opens() {
    assert_opens((MODEL, COUNTS), [-6.5179387196452625, -3.255463606387553, -5.333392294767502]);
    assert_opens((CONTEXT_MODEL, CONTEXT_COUNTS), [-0.5564550656929973, -1.2019026165649238, -6.268265517527499]);
}

fn assert_opens((saved_model, saved_counts): (&[u8], &[u8]), scores: [f64; 3]) {
    let (saved, counts) = (EditModel::from_bytes(saved_model).unwrap(), EditCounts::from_bytes(saved_counts).unwrap());
    assert_all_close(&probe(&saved), &scores, 1e-12);
    let (stepped, corpus) = (saved.clone(), corpus_for(&saved));
    assert_close(stepped.em_step(&corpus, &mut run()).unwrap(), counts.log_likelihood(), 1e-12);
    saved.apply_counts(&counts).unwrap();
    assert_all_close(&probe(&saved), &probe(&stepped), 1e-12);
}

#[test]
fn a_file_holds_the_bytes_and_restores_every_bit() {
    let (folder, (model, _)) = (tempfile::tempdir().unwrap(), model_and_counts(EditModelKind::Backoff));
    let path = folder.path().join("model");
    fs::write(&path, "an older file").unwrap();
    model.save(&path).unwrap();
    assert_eq!(fs::read(&path).unwrap(), model.to_bytes().unwrap());
    assert_eq!(probe(&EditModel::load(&path).unwrap()), probe(&model));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "no temporary file may remain");
}

#[cfg(unix)]
#[test]
fn saving_writes_through_a_link_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    fs::write(&file, "").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    text_model().save(&link).unwrap();
    assert!(link.is_symlink() && EditModel::load(&file).is_ok());
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn file_errors_name_the_file() {
    let folder = tempfile::tempdir().unwrap();
    assert_refused(EditModel::load(&folder.path().join("absent")), "absent");
    assert_refused(text_model().save(&folder.path().join("absent/model")), "absent/model");
    assert_refused(text_model().save(folder.path()), "not a regular file");
    fs::write(folder.path().join("pairs.tsv"), "a\tb\n").unwrap();
    assert_refused(EditModel::load(&folder.path().join("pairs.tsv")), "pairs.tsv: this is not seqlattice data");
}

#[test]
fn truncated_extended_newer_and_other_records_are_named() {
    (0..MODEL.len()).for_each(|length| assert_refused(EditModel::from_bytes(&MODEL[..length]), "truncated"));
    assert_refused(EditModel::from_bytes(&[MODEL, b"\n"].concat()), "goes on past");
    assert_refused(EditModel::from_bytes(COUNTS), "this is edit counts, not an edit model");
    let mut newer = MODEL.to_vec();
    newer[12] = 200;
    assert_refused(EditModel::from_bytes(&newer), "written in format 200");
}

#[test]
fn every_flipped_bit_is_noticed() {
    for bit in 0..MODEL.len() * 8 {
        let mut bytes = MODEL.to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(matches!(EditModel::from_bytes(&bytes), Err(Error::Format(_))), "bit {bit}");
    }
}

#[test]
fn damage_behind_a_good_checksum_is_refused_or_harmless() {
    assert_damage_is_harmless(MODEL, COUNTS, 1);
    assert_damage_is_harmless(CONTEXT_MODEL, CONTEXT_COUNTS, 3);
}

fn assert_damage_is_harmless(saved_model: &'static [u8], saved_counts: &'static [u8], stride: usize) {
    let mutants = |original: &'static [u8]| {
        let mutate = move |place: usize| {
            [0, 1, 0x7f, 0xff]
                .map(|value| with_checksum([&original[..place], &[value], &original[place + 1..]].concat()))
        };
        (24..original.len() - 4).step_by(stride).flat_map(mutate)
    };
    let assert_sound = |model: &EditModel| {
        let score = model.log_prob("bär卡q", "baerkz").unwrap();
        assert!(score.is_finite() && score <= 0.0);
        model.em_step(&text_corpus(model, &[("bär", "baer")]), &mut run()).unwrap();
    };
    let mut refused = 0;
    for bytes in mutants(saved_model) {
        EditModel::from_bytes(&bytes).map_or_else(|_| refused += 1, |model| assert_sound(&model));
    }
    for counts in mutants(saved_counts).filter_map(|bytes| EditCounts::from_bytes(&bytes).ok()) {
        let model = EditModel::from_bytes(saved_model).unwrap();
        model.apply_counts(&counts).map_or_else(|_| refused += 1, |()| assert_sound(&model));
    }
    assert!(refused > 500);
}
