//! Builds C and C++ programs against the library that Cargo built for these tests.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Cargo leaves the library beside the test's own executable.
pub fn library(name: &str) -> PathBuf {
    env::current_exe().unwrap().with_file_name(name)
}

pub fn shared_library() -> PathBuf {
    library(&format!("{}seqlattice{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX))
}

/// A program, in a scratch folder where it also runs.
pub struct Program(TempDir);

impl Program {
    /// `source` is relative to the repository.
    pub fn build(source: &str) -> Self {
        Self::linked_to(source, &shared_library())
    }

    pub fn linked_to(source: &str, library: &Path) -> Self {
        let (variable, default, standard) =
            if source.ends_with(".cpp") { ("CXX", "c++", "-std=c++17") } else { ("CC", "cc", "-std=c99") };
        let program = Self(tempfile::tempdir().unwrap());
        let mut compiler = Command::new(env::var(variable).unwrap_or(default.into()));
        compiler
            .current_dir(ROOT)
            .args([standard, "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Iinclude", source])
            .arg(library);
        succeeded(compiler.args(["-lm", "-lpthread", "-ldl", "-o"]).arg(program.path("program")).output().unwrap());
        program
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `C_TEST_RUNNER` may name a command to run the program under, such as Valgrind.
    pub fn output(&self, arguments: &[&str]) -> Output {
        let runner = env::var("C_TEST_RUNNER").unwrap_or_default();
        let mut command = Command::new("env");
        command.args(runner.split_whitespace()).arg(self.path("program")).args(arguments);
        command.current_dir(self.0.path()).output().unwrap()
    }

    /// What the program prints, if it succeeds.
    pub fn run(&self, arguments: &[&str]) -> String {
        succeeded(self.output(arguments))
    }

    /// What the program complains of, if it fails cleanly.
    pub fn complaint(&self, arguments: &[&str]) -> String {
        let output = self.output(arguments);
        assert!(matches!(output.status.code(), Some(1 | 2)), "{output:?}");
        String::from_utf8_lossy(&output.stderr).into()
    }
}

fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
