//! The C and C++ tests, and the examples.

#![cfg(unix)]

mod common;

use std::fs;

use common::programs::{Program, ROOT, library, shared_library};

#[test]
fn the_edit_model_works_from_c() {
    Program::build("tests/c/edit.c").run(&[]);
}

#[test]
fn the_entropy_lattice_works_from_cpp() {
    Program::build("tests/c/entropy.cpp").run(&[]);
}

#[test]
fn the_library_survives_fork_and_dlclose() {
    Program::linked_to("tests/c/guest.c", &library("libseqlattice.a")).run(&[shared_library().to_str().unwrap()]);
}

#[test]
fn a_failed_save_leaves_the_old_file() {
    Program::build("tests/c/saving.c").run(&[]);
}

#[test]
fn any_calls_with_any_arguments_do_no_harm() {
    Program::build("tests/c/any_calls.cpp").run(&[]);
}

#[test]
fn the_entropy_example_finds_the_ambiguous_words() {
    assert!(Program::build("examples/c/entropy.c").run(&[]).contains("\"flies like\""));
}

#[test]
fn the_cpp_example_learns_from_its_shards() {
    let printed = Program::build("examples/cpp/shards.cpp").run(&[]);
    let scores: Vec<f64> = printed.lines().filter_map(|line| line.split_once(" = ")?.1.parse().ok()).collect();
    assert!(scores[0] > scores[1] + 2.0, "{printed}");
}

#[test]
fn every_c_program_in_the_docs_runs() {
    let folder = tempfile::tempdir().unwrap();
    let pages = fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|entry| entry.unwrap().path());
    let texts: Vec<String> =
        pages.chain([format!("{ROOT}/README.md").into()]).filter_map(|page| fs::read_to_string(page).ok()).collect();
    let blocks = texts.iter().flat_map(|text| text.split("```c\n").skip(1)).filter_map(|rest| rest.split("```").next());
    let programs: Vec<&str> = blocks.collect();
    assert!(programs.len() >= 4);
    for code in programs {
        let source = folder.path().join("program.c");
        fs::write(&source, code).unwrap();
        Program::build(source.to_str().unwrap()).run(&[]);
    }
}

const FILES: [&str; 3] = ["train.tsv", "candidates.txt", "queries.txt"];

fn write_surnames(program: &Program, change: impl Fn(String) -> String) {
    for name in FILES {
        fs::write(
            program.path(name),
            change(fs::read_to_string(format!("{ROOT}/examples/data/surnames/{name}")).unwrap()),
        )
        .unwrap();
    }
}

#[test]
fn match_ranks_the_sample_data_however_it_is_saved() {
    let program = Program::build("examples/c/match.c");
    write_surnames(&program, |text| text);
    let clean = program.run(&FILES);
    let best: Vec<&str> = clean.lines().map(|line| line.split('\t').nth(1).unwrap()).collect();
    assert_eq!(best, ["schumann", "schütz", "kühn", "adolph", "reimann", "clemens", "möbius"]);
    assert_eq!(program.run(&[&["--top", "1000"], &FILES[..]].concat()).lines().count(), 7 * 23);

    write_surnames(&program, |text| {
        format!("\u{feff}\r\n{}", text.replace('\n', "\r\n\r\n").replace('ü', "u\u{308}").trim_end())
    });
    assert_eq!(program.run(&FILES).replace("u\u{308}", "ü"), clean);

    let quoted = |line: &str| format!("\"{}\" \n", line.replace('\t', "\"\t \""));
    write_surnames(&program, |text| text.lines().map(quoted).collect());
    assert_eq!(program.run(&FILES), clean);
}

#[test]
fn match_names_the_line_that_it_cannot_read() {
    let program = Program::build("examples/c/match.c");
    write_surnames(&program, |text| text);
    for (train, words) in [
        (&b"a\tb\nc,d\n"[..], "train.tsv, line 2: a pair needs a tab"),
        (b"a\tb\t-1\n", "line 1: the weight \"-1\""),
        (b"a\tb\n\nc\tm\xfcller\n", "line 3: input: invalid UTF-8"),
        (b"\xff\xfea\0\t\0b\0", "UTF-16"),
        (b"\n", "has no pairs"),
    ] {
        fs::write(program.path("train.tsv"), train).unwrap();
        assert!(program.complaint(&FILES).contains(words), "{}", program.complaint(&FILES));
    }
    assert!(program.complaint(&["--top", "x"]).starts_with("usage"));
}
