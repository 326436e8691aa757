//! Running another program for its answer, with a deadline.

use std::io::{self, ErrorKind};
use std::process::{Command, Output, Stdio};
use std::thread;
use std::time::Duration;

/// Blocks until the program has ended, and kills it if that takes longer than `patience`.
pub fn output(command: &mut Command, patience: Duration) -> io::Result<Output> {
    output_from(Stdio::null(), command, patience)
}

/// As [`output`], for a program that reads `input`.
pub fn output_from(input: Stdio, command: &mut Command, patience: Duration) -> io::Result<Output> {
    let name = command.get_program().display().to_string();
    let mut command = tokio::process::Command::from(std::mem::replace(command, Command::new(&name)));
    command.stdin(input).kill_on_drop(true);
    let run = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async { tokio::time::timeout(patience, command.output()).await })?
    };
    // On a thread of its own, because the caller's may be running a runtime already.
    let ended = thread::scope(|scope| scope.spawn(run).join()).unwrap_or_else(|_| Err(ErrorKind::Other.into()));
    ended.map_err(|error| io::Error::new(error.kind(), format!("{name}: {error}")))
}

/// What the program printed. If it fails, the error holds its complaint.
pub fn text(command: &mut Command, patience: Duration) -> io::Result<String> {
    let name = command.get_program().display().to_string();
    let Output { status, stdout, stderr } = output(command, patience)?;
    if status.success() {
        return Ok(String::from_utf8_lossy_owned(stdout));
    }
    let complaint = String::from_utf8_lossy(if stderr.is_empty() { &stdout } else { &stderr });
    Err(io::Error::other(format!("{name} failed ({status}): {}", complaint.trim())))
}
