//! Alignments and parameters, against enumeration through the accessors and against the lattice.

mod common;

use EditKind::*;
use common::*;
use fastrand::Rng;
use seqlattice::*;

fn trained(size: u32) -> EditModel {
    let (model, random) = (symbol_model(size, size), &mut Rng::with_seed(1));
    let corpus = symbol_corpus(&model, &(0..60).map(|_| noisy_pair(random, 6, size)).collect::<Vec<_>>());
    for _ in 0..3 {
        model.em_step(&corpus, &mut run()).unwrap();
    }
    model
}

/// The probability of every path, from nothing but the accessors.
fn paths(model: &EditModel, input: &[u32], output: &[u32], edited: bool) -> Vec<f64> {
    let rate = if edited { model.edit_rates().after_edit } else { model.edit_rates().after_keep };
    let (x, y) = (input.first().copied(), output.first().copied());
    let edit = |kind, y| rate * model.edit_prob(kind, x, y).unwrap();
    let mut steps = Vec::new();
    match (x, y) {
        (None, None) => return vec![1.0 - rate],
        (None, _) => {
            let any: f64 = (0..3).map(|y| model.edit_prob(Insert, None, Some(y)).unwrap()).sum();
            steps.push((edit(Insert, y) / any, 0, 1, true));
        }
        (_, None) => steps.push((edit(Delete, None), 1, 0, true)),
        _ => steps.extend([
            (edit(Delete, None), 1, 0, true),
            (edit(Insert, y), 0, 1, true),
            (edit(Substitute, y), 1, 1, true),
        ]),
    }
    if x == y {
        steps.extend([(1.0 - rate, 1, 1, false), (edit(Copy, None), 1, 1, true)]);
    }
    let onwards = |(p, i, j, edited): (f64, usize, usize, bool)| {
        paths(model, &input[i..], &output[j..], edited).into_iter().map(move |rest| p * rest)
    };
    steps.into_iter().flat_map(onwards).collect()
}

fn assert_spells(alignment: &Alignment, input: &[u32], output: &[u32]) {
    assert_eq!(alignment.edits.iter().filter_map(|edit| edit.input).collect::<Vec<_>>(), input);
    assert_eq!(alignment.edits.iter().filter_map(|edit| edit.output).collect::<Vec<_>>(), output);
    assert_eq!(alignment.edits.last().unwrap().kind, End);
}

#[test]
fn the_accessors_give_the_model_and_an_alignment_is_its_best_path() {
    let (model, strings) = (trained(3), all_strings(3, 3));
    for (input, output) in strings.iter().flat_map(|input| strings.iter().map(move |output| (&input[..], &output[..])))
    {
        let (paths, alignment) = (paths(&model, input, output, false), model.align(input, output, &mut run()).unwrap());
        assert_close(paths.iter().sum::<f64>().ln(), model.log_prob(input, output).unwrap(), 1e-12);
        assert_close(alignment.log_prob, paths.into_iter().fold(0.0, f64::max).ln(), 1e-12);
        assert_spells(&alignment, input, output);
    }
}

#[test]
fn a_long_pair_is_aligned_across_blocks() {
    let (model, random) = (trained(20), &mut Rng::with_seed(2));
    let input: Vec<u32> = (0..2400).map(|k| (k * 7 + k / 20) % 19).collect();
    let output: Vec<u32> = input.iter().enumerate().map(|(k, &x)| if k % 100 == 50 { 19 } else { x }).collect();
    let alignment = model.align(&input[..], &output[..], &mut run()).unwrap();
    let piece = |(x, y)| model.align(x, y, &mut run()).unwrap().log_prob - (1.0 - model.edit_rates().after_keep).ln();
    let pieces: f64 = input.chunks(100).zip(output.chunks(100)).map(piece).sum();
    assert_close(alignment.log_prob, pieces + (1.0 - model.edit_rates().after_keep).ln(), 1e-12);

    let (input, output, _) = noisy_pair(random, 2000, 20);
    let alignment = model.align(&input[..], &output[..], &mut run()).unwrap();
    assert_spells(&alignment, &input, &output);
    let total = model.log_prob(&input[..], &output[..]).unwrap();
    assert!(alignment.log_prob < total && alignment.log_prob > 1.5 * total);
}

#[test]
fn an_alignment_is_shown_in_columns() {
    let model = text_model();
    let pairs = [("东a b\n", "xa b\nc"), ("东", "x"), ("ab", "abc"), ("a b\n", "a b\n")];
    model.train(&text_corpus(&model, &pairs), None, &Default::default(), &mut run()).unwrap();
    let shown = model.align(pairs[0].0, pairs[0].1, &mut run()).unwrap().to_string();
    assert_eq!(shown, "东 a ␣ b U+000A -\nS  | | | |      I\nx  a ␣ b U+000A c\n");
    assert_eq!(
        symbol_model(20, 20).align(&[12, 3][..], &[3][..], &mut run()).unwrap().to_string(),
        "12 3\nD  |\n-  3\n"
    );
}

#[test]
fn json_lists_the_likeliest_edits_first_and_keeps_text_as_text() {
    let model = text_model();
    model.em_step(&text_corpus(&model, &[("\"a\\\0😀", "\"e\\\0😀"), ("a", "e")]), &mut run()).unwrap();
    let (json, edits) = (model.to_json().unwrap(), model.edits().unwrap());
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert!(edits.is_sorted_by(|a, b| a.probability >= b.probability));
    assert_eq!(json["edits"].as_array().unwrap().len(), edits.len());
    for (edit, written) in edits.iter().zip(json["edits"].as_array().unwrap()) {
        let code = |name: &str| written[name].as_str().map(|text| text.parse::<char>().unwrap().into());
        assert_eq!(
            (written["kind"].as_str(), code("input"), code("output")),
            (Some(edit.kind.name()), edit.input, edit.output)
        );
        assert_close(written["probability"].as_f64().unwrap(), edit.probability, 1e-15);
        assert_eq!(model.edit_prob(edit.kind, edit.input, edit.output).unwrap(), edit.probability);
    }
    let substitution = edits.iter().find(|edit| edit.kind == Substitute).unwrap();
    assert_eq!((substitution.input, substitution.output), (Some('a'.into()), Some('e'.into())));
    assert!(json["backoff"]["inputs"][5]["symbol"].is_null());
    assert!(trained(3).to_json().unwrap().contains("\"input\": 2"));
}

#[test]
fn bad_input_is_refused_by_name() {
    let model = symbol_model(3, 2);
    assert!(matches!(model.align(&[0][..], &[2][..], &mut run()), Err(Error::NoPath(_))));
    assert_refused(model.align(&[0][..], Sequence::Null, &mut run()), "output");
    assert_refused(model.align(&[0; 70_000][..], &[0; 70_000][..], &mut run()), "past the limit");
    assert_refused(model.edit_prob(Copy, Some(3), None), "input");
    assert_refused(model.edit_prob(Substitute, Some(0), None), "output is missing");
    assert_refused(model.edit_prob(Delete, Some(0), Some(0)), "output is set");
    assert_refused(text_model().edit_prob(Copy, Some(0xd800), None), "not a Unicode character");
}
