//! What the C header and the Java classes repeat of the Rust code is current.

use std::path::Path;
use std::{env, fs};

use seqlattice::{CrfTrainOptions, EditModelOptions, EditTrainOptions};

#[test]
fn the_committed_header_is_current() {
    let generated = include_str!(concat!(env!("OUT_DIR"), "/seqlattice.h"));
    let committed = Path::new(env!("CARGO_MANIFEST_DIR")).join("include/seqlattice.h");
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&committed, generated).unwrap();
    }
    assert!(fs::read_to_string(committed).unwrap() == generated, "include/seqlattice.h is stale; run `make header`");
}

#[test]
fn javas_builders_have_the_same_defaults() {
    let (crf, edit) = (CrfTrainOptions::default(), EditTrainOptions::default());
    for (class, field, expected) in [
        ("CrfTrainOptions", "variance", crf.variance),
        ("CrfTrainOptions", "entropyWeight", crf.entropy_weight),
        ("CrfTrainOptions", "tolerance", crf.tolerance),
        ("CrfTrainOptions", "maxIterations", crf.max_iterations.into()),
        ("CrfTrainOptions", "patience", crf.patience.into()),
        ("EditTrainOptions", "tolerance", edit.tolerance),
        ("EditTrainOptions", "maxIterations", edit.max_iterations.into()),
        ("EditTrainOptions", "patience", edit.patience.into()),
        ("EditModelBuilder", "smoothing", EditModelOptions::default().smoothing),
    ] {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("java/core/src/main/java/org/seqlattice");
        let source = fs::read_to_string(folder.join(class).with_extension("java")).unwrap();
        let mut declarations = source.lines().filter(|line| line.trim_start().starts_with("private"));
        let (_, value) = declarations.find_map(|line| line.split_once(&format!(" {field} = "))).unwrap();
        assert_eq!(value.trim_end_matches(';').parse(), Ok(expected), "{class}.{field}");
    }
}
