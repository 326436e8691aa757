//! An agent's process that has no terminal.

use std::cell::RefCell;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::rc::Rc;
use std::time::Duration;

use hands_core::Result;
use hands_sys::local::{self, Stream};
use notify::{RecursiveMode, Watcher};
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr};
use tokio::sync::watch;
use tokio::task::spawn_local;
use tokio::time::timeout;

use super::{Inbox, Peer, over_pipes};
use crate::driver::Context;

const KEPT_BYTES: usize = 1500;

pub struct Backend {
    child: Child,
    status: Option<ExitStatus>,
    /// The end of what it wrote to standard error.
    complaints: Rc<RefCell<Vec<u8>>>,
}

impl Backend {
    /// Starts a program that will listen on a socket.
    pub fn listening(context: &Context, command: Command) -> Result<Self> {
        Self::spawn(context, command, Stdio::null)
    }

    /// Starts a program that speaks on its standard input and output.
    pub fn piped(context: &Context, command: Command) -> Result<(Self, Peer, Inbox)> {
        let mut backend = Self::spawn(context, command, Stdio::piped)?;
        let pipes = backend.child.stdin.take().zip(backend.child.stdout.take());
        let (input, output) = pipes.ok_or_else(|| context.cannot_run("it has no pipes"))?;
        let (peer, inbox) = over_pipes(input, output);
        Ok((backend, peer, inbox))
    }

    fn spawn(context: &Context, command: Command, stdio: fn() -> Stdio) -> Result<Self> {
        let mut command = tokio::process::Command::from(command);
        command.stdin(stdio()).stdout(stdio()).stderr(Stdio::piped());
        let mut child = context.tree.spawn(&mut command).map_err(|error| context.cannot_run(error))?;
        let complaints = Rc::<RefCell<_>>::default();
        child.stderr.take().map(|stderr| spawn_local(keep_end(stderr, complaints.clone())));
        Ok(Self { child, status: None, complaints })
    }

    pub(super) async fn wait(&mut self) {
        self.status = self.child.wait().await.ok();
    }

    /// How it exited and what it said last, or nothing while it runs.
    pub(super) fn post_mortem(&self) -> String {
        let Some(status) = self.status else { return String::new() };
        match without_colours(String::from_utf8_lossy(&self.complaints.borrow()).trim()) {
            said if said.is_empty() => format!(" ({status})"),
            said => format!(" ({status}). Its last output:\n{said}"),
        }
    }
}

async fn keep_end(mut stderr: ChildStderr, kept: Rc<RefCell<Vec<u8>>>) {
    let mut buffer = [0; 1024];
    while let Ok(length @ 1..) = stderr.read(&mut buffer).await {
        let mut kept = kept.borrow_mut();
        kept.extend(&buffer[..length]);
        let excess = kept.len().saturating_sub(KEPT_BYTES);
        kept.drain(..excess);
    }
}

fn without_colours(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let first = pieces.next();
    first.into_iter().chain(pieces.map(|piece| piece.split_once('m').map_or(piece, |(_, rest)| rest))).collect()
}

/// Connects as soon as the backend has made its socket.
pub async fn connect_when_listening(socket: &Path) -> Stream {
    let (changed, mut changes) = watch::channel(());
    let notifier = changed.clone();
    let mut watcher = notify::recommended_watcher(move |_| notifier.send_replace(()));
    if let (Ok(watcher), Some(folder)) = (&mut watcher, socket.parent()) {
        let _ = watcher.watch(folder, RecursiveMode::NonRecursive);
    }
    loop {
        if let Ok(stream) = local::connect(socket).await {
            return stream;
        }
        // A socket appears a moment before it listens, and no event tells of that.
        let patience = Duration::from_millis(if socket.exists() { 1 } else { 50 });
        let _ = timeout(patience, changes.changed()).await;
    }
}
