//! Search, explanation and generation from C, and the examples that show them.

#![cfg(unix)]

mod common;

use std::fs;

use common::programs::Program;

#[test]
fn they_work_from_c() {
    Program::build("tests/c/search.c").run(&[]);
}

#[test]
fn the_explain_example_shows_an_alignment() {
    assert!(Program::build("examples/c/explain.c").run(&[]).starts_with("c h r i s t o p h\nS D | | | | | S D\n"));
}

#[test]
fn match_reads_a_second_column_as_the_weight() {
    let (program, files) = (Program::build("examples/c/match.c"), ["train", "candidates", "queries"]);
    let write = |name, text| fs::write(program.path(name), text).unwrap();
    write("train", "dog\tdog\nlog\tlug\n");
    write("queries", "xat\n");
    for (candidates, best) in [("bat\ncat\n", "bat"), ("bat\t2\r\ncat\t30\r\n", "cat"), ("bat\t0\ncat\n", "cat")] {
        write("candidates", candidates);
        assert_eq!(program.run(&files).split('\t').nth(1), Some(best));
    }
    write("candidates", "bat,2\ncat,30\n");
    assert!(program.complaint(&files).contains("put a tab before each weight"));
    write("candidates", "bat\t2\ncat\tmany\n");
    assert!(program.complaint(&files).contains("candidates, line 2: the weight \"many\""));
}

#[test]
fn match_learns_from_neighbours_with_the_context_option() {
    let program = Program::build("examples/c/match.c");
    let write = |name, text: &str| fs::write(program.path(name), text).unwrap();
    write("train", &"aph\taf\noph\tof\nahp\tahp\nohp\tohp\nap\tap\nha\tha\n".repeat(20));
    write("candidates", "uhp\nuph\n");
    write("queries", "uf\n");
    let found = program.run(&["--context", "--top", "2", "train", "candidates", "queries"]);
    let hits: Vec<(&str, f64)> =
        found.lines().map(|line| line.rsplit_once('\t').unwrap()).map(|hit| (hit.0, hit.1.parse().unwrap())).collect();
    assert!(hits[0].0 == "uf\tuph" && hits[0].1 > hits[1].1 + 2.0, "{found}");
}
