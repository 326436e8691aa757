//! What the model is to do, whatever the wire format.

use std::path::Path;

use serde_json::Value;
use tokio::sync::watch;

use super::Call;

/// One reply of the model.
#[derive(Clone, Default)]
pub struct Step {
    pub(super) text: Option<String>,
    pub(super) tool: Option<Tool>,
    pub(super) failure: Option<(u16, String)>,
    pub(super) gate: Option<Gate>,
    pub(super) ticking_until: Option<Gate>,
    pub(super) byte_by_byte: bool,
    pub(super) cut_short: bool,
}

#[derive(Clone)]
pub(super) enum Tool {
    Shell(String),
    Write { path: String, content: String },
    Named { name: String, input: Value },
}

impl Step {
    /// Ends the turn with this text.
    pub fn say(text: &str) -> Self {
        Self::default().saying(text)
    }

    /// Runs a command with the agent's shell tool. Codex is asked to run it outside its sandbox,
    /// so that it needs permission as it does with the other agents.
    pub fn run(command: &str) -> Self {
        Self::using(Tool::Shell(command.to_owned()))
    }

    /// Creates a file of whole lines with the agent's file tool.
    pub fn write(path: impl AsRef<Path>, content: &str) -> Self {
        let path = path.as_ref().display().to_string();
        Self::using(Tool::Write { path, content: content.to_owned() })
    }

    /// Calls one agent's own tool.
    pub fn tool(name: &str, input: Value) -> Self {
        Self::using(Tool::Named { name: name.to_owned(), input })
    }

    /// Fails the request with an HTTP status.
    pub fn fail(status: u16, message: &str) -> Self {
        Self { failure: Some((status, message.to_owned())), ..Self::default() }
    }

    /// Says this before the step's tool call.
    pub fn saying(self, text: &str) -> Self {
        Self { text: Some(text.to_owned()), ..self }
    }

    /// Holds the reply until the gate is open.
    pub fn after(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    /// First streams `tick0 tick1 ` and so on, until the gate is open. For chat completions only.
    pub fn ticking_until(self, gate: &Gate) -> Self {
        Self { ticking_until: Some(gate.clone()), ..self }
    }

    /// Sends the reply a byte at a time, so that cuts fall inside characters.
    pub fn byte_by_byte(self) -> Self {
        Self { byte_by_byte: true, ..self }
    }

    /// Ends the reply as if it had run into the token limit. Only Claude Code's format says so.
    pub fn cut_short(self) -> Self {
        Self { cut_short: true, ..self }
    }

    fn using(tool: Tool) -> Self {
        Self { tool: Some(tool), ..Self::default() }
    }
}

/// Holds replies back until the test opens it. It starts closed and then stays open.
#[derive(Clone, Default)]
pub struct Gate(watch::Sender<bool>);

impl Gate {
    pub fn open(&self) {
        self.0.send_replace(true);
    }

    pub(super) async fn opened(&self) {
        let _ = self.0.subscribe().wait_for(|&open| open).await;
    }
}

pub(super) enum Trigger {
    Exactly(String),
    Containing(String),
}

#[derive(Default)]
pub(super) struct Scripts(Vec<(Trigger, Vec<Step>)>);

impl Scripts {
    pub fn add(&mut self, trigger: Trigger, steps: impl IntoIterator<Item = Step>) {
        self.0.push((trigger, steps.into_iter().collect()));
    }

    pub fn step_for(&self, call: &Call) -> Step {
        let script = self.0.iter().rev().find(|(trigger, _)| match trigger {
            Trigger::Exactly(prompt) => call.prompt == *prompt,
            Trigger::Containing(fragment) => call.prompt.contains(fragment),
        });
        let scripted = script.and_then(|(_, steps)| steps.get(call.step));
        scripted.cloned().unwrap_or_else(|| unscripted(call))
    }
}

fn unscripted(call: &Call) -> Step {
    match (call.step, call.prompt.split_once(": "), call.tool_results.last()) {
        (0, Some(("run", command)), _) => Step::run(command),
        (0, Some(("write", path)), _) => Step::write(path, "written by the scripted model\n"),
        (1.., _, Some(result)) => Step::say(&format!("result: {result}")),
        _ => Step::say(&format!("echo: {}", call.prompt)),
    }
}
