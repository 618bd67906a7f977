//! CRFs from C, and the tagging example.

#![cfg(unix)]

mod common;

use std::fs;

use common::programs::{Program, ROOT};

const FILES: [&str; 4] = ["--unlabelled", "unlabelled.txt", "train.txt", "test.txt"];

fn write_samples(program: &Program, change: impl Fn(String) -> String) {
    for name in &FILES[1..] {
        let text = fs::read_to_string(format!("{ROOT}/examples/data/tagging/{name}")).unwrap();
        fs::write(program.path(name), change(text)).unwrap();
    }
}

#[test]
fn crfs_work_from_c() {
    Program::build("tests/c/crf.c").run(&[]);
}

#[test]
fn tag_labels_the_sample_data_however_it_is_saved() {
    let program = Program::build("examples/c/tag.c");
    write_samples(&program, |text| text);
    let (clean, test) = (program.output(&FILES), fs::read_to_string(program.path("test.txt")).unwrap());
    let (printed, report) = (String::from_utf8_lossy(&clean.stdout), String::from_utf8_lossy(&clean.stderr));
    let gold: Vec<&str> = test.lines().filter_map(|line| line.split_whitespace().last()).collect();
    let right = printed.lines().zip(&gold).filter(|(found, gold)| found == *gold).count();
    assert!(printed.lines().count() == gold.len() && right + 1 >= gold.len(), "{printed}");
    assert!(report.contains(&format!("({right} of {} tokens)", gold.len())), "{report}");

    write_samples(&program, |text| {
        let text = text.replace("\n\n", "\n \n\n").replace('\n', " \r\n").replace(" ending", "\t ending");
        format!("\u{feff}\r\n{}", text.replace('é', "e\u{301}").trim_end())
    });
    assert_eq!(program.output(&FILES), clean);
}

#[test]
fn tag_names_what_it_cannot_use() {
    let program = Program::build("examples/c/tag.c");
    write_samples(&program, |text| text);
    for arguments in [&["--variance", "0", "train.txt", "test.txt"][..], &["--iterations", "x", "a", "b"], &["a"]] {
        assert!(program.complaint(arguments).contains("usage"));
    }
    for (train, words) in [
        (&b"a X\n\nm\xfcller Y\n"[..], "train.txt, line 3 is not UTF-8"),
        (b"\xff\xfea\0 \0X\0", "UTF-16"),
        (b"a,X\nb,Y\n", "has no features"),
        (b"\n", "has no tokens"),
    ] {
        fs::write(program.path("train.txt"), train).unwrap();
        assert!(program.complaint(&FILES).contains(words), "{}", program.complaint(&FILES));
    }
}
