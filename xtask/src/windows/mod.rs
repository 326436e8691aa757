//! The Windows build against the agents' Windows builds: on Windows itself, and elsewhere under Wine.

mod agents;
mod wine;

use anyhow::{Context, Result};

use crate::cross::WINDOWS;
use crate::support::{self, cargo, loopback};

/// Lets the tests register a logon task, which would replace the owner's own.
const DISPOSABLE: &str = "HANDS_TEST_DISPOSABLE";

#[derive(clap::Args)]
pub struct Args {
    /// Run only the tests whose names contain this
    filter: Option<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let agents = agents::install()?;
    let mut tests = cargo(&["test", "--workspace"]);
    if !cfg!(windows) {
        tests.args(["--target", WINDOWS]);
    }
    tests.args(["--test", "windows"]);
    if cfg!(windows) {
        tests.env("HANDS_TEST_AGENTS", agents).args(&args.filter).args(["--", "--test-threads=2"]);
        if std::env::var_os(DISPOSABLE).is_none() {
            eprintln!("note: the test that registers a logon task runs only where {DISPOSABLE} is set");
            tests.args(["--skip", "disposable::"]);
        }
        return support::run(&mut tests);
    }
    let built = support::output(tests.args(["--no-run", "--message-format=json-render-diagnostics"]))?;
    let is_test = |message: &serde_json::Value| message["target"]["name"] == "windows";
    let message = built.lines().filter_map(|line| serde_json::from_str(line).ok()).find(is_test).unwrap_or_default();
    let program = message["executable"].as_str().context("cargo built no test program")?;

    let mut tests = wine::command(program)?;
    tests.env("HANDS_TEST_AGENTS", format!("Z:{}", agents.display())).env(DISPOSABLE, "1");
    // Wine's console host inherits the pipes of whatever another thread is starting, and holds them open.
    loopback::run_confined(tests.args(&args.filter).arg("--test-threads=1"))
}
