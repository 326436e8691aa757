//! The course of a turn, as the protocol and a dialect tell of it.

use std::collections::HashMap;
use std::mem::take;
use std::rc::Rc;

use hands_core::event::{Task, Usage};
use hands_core::text::{Prompt, abridge};
use serde_json::{Value, json};

use super::asks::Asks;
use super::calls::Call;
use crate::agents::bridge::{Failure, Message, Peer};
use crate::driver::{Context, Ending, Origin, Signal, Signals};
use crate::terminal::Terminal;

pub struct Turns {
    pub peer: Peer,
    pub session: String,
    pub asks: Asks,
    signals: Signals,
    terminal: Rc<Terminal>,
    narrated: bool,
    /// Our prompt, until its turn ends.
    sent: Option<Sent>,
    /// Our prompt's call, from when its turn was cut short until its reply. OpenCode says that it is idle
    /// before it has wound down, and that would end a turn begun meanwhile, so the next prompt is `held_back`.
    winding_down: Option<u64>,
    held_back: Option<Value>,
    turn: Option<Turn>,
    calls: HashMap<String, Call>,
    has_subagents: bool,
}

struct Sent {
    call: u64,
    receipt: Option<u64>,
    taken: bool,
    replied: bool,
}

#[derive(Default)]
struct Turn {
    /// What it has said since its last tool call. The protocol marks no text as the answer.
    text: String,
    usage: Usage,
    cancelled: bool,
}

impl Turns {
    pub fn new(context: &Context, peer: Peer, session: String, narrated: bool) -> Self {
        Self {
            asks: Asks::new(context, peer.clone()),
            peer,
            session,
            signals: context.signals.clone(),
            terminal: context.terminal.clone(),
            narrated,
            sent: None,
            winding_down: None,
            held_back: None,
            turn: None,
            calls: HashMap::new(),
            has_subagents: false,
        }
    }

    pub fn is_running(&self) -> bool {
        self.turn.is_some()
    }

    pub fn is_watched(&self) -> bool {
        self.terminal.has_viewers()
    }

    pub fn notice(&self, text: &str) {
        self.signals.send(Signal::Notice(text.to_owned()));
    }

    pub fn send(&mut self, prompt: &Prompt, meta: Value) {
        let params =
            json!({ "sessionId": self.session, "prompt": [{ "type": "text", "text": prompt }], "_meta": meta });
        self.held_back = Some(params);
        self.release_prompt();
    }

    fn release_prompt(&mut self) {
        let Some(params) = self.held_back.take_if(|_| self.winding_down.is_none()) else { return };
        let call = self.peer.request("session/prompt", params);
        // Nothing acknowledges a prompt, but any reply to a later request shows that the agent has read it.
        let receipt = (!self.narrated).then(|| self.peer.request("_hands/receipt", json!({})));
        self.sent = Some(Sent { call, receipt, taken: false, replied: false });
    }

    pub fn not_taken(&mut self, error: String, certain: bool) {
        self.sent = None;
        self.signals.send(Signal::NotTaken { error, certain });
    }

    pub fn cancel(&mut self) {
        if let Some(turn) = &mut self.turn {
            turn.cancelled = true;
            self.peer.notify("session/cancel", json!({ "sessionId": self.session }));
        }
        self.asks.close_all();
    }

    /// For an agent that works on although its turn was cancelled, as OpenCode does after an early cancel.
    pub fn cancel_again(&mut self) {
        if self.winding_down.is_some() || self.turn.as_ref().is_some_and(|turn| turn.cancelled) {
            self.peer.notify("session/cancel", json!({ "sessionId": self.session }));
            self.asks.close_all();
        }
    }

    /// The agent has our prompt, in a new turn or in the one that runs.
    pub fn take_prompt(&mut self) {
        if let Some(sent) = self.sent.as_mut().filter(|sent| !sent.taken) {
            sent.taken = true;
            self.turn.get_or_insert_default();
            self.signals.send(Signal::TurnStarted(Origin::Request));
        }
    }

    /// A turn begins that is not ours: with the owner's prompt, or with none.
    pub fn begin_other(&mut self, owners_prompt: Option<String>) {
        let origin = if owners_prompt.is_some() { Origin::Owner } else { Origin::Agent };
        owners_prompt.into_iter().for_each(|text| self.signals.send(Signal::OwnerPrompt(text)));
        if self.turn.is_none() {
            self.turn = Some(Turn::default());
            self.signals.send(Signal::TurnStarted(origin));
        }
    }

    pub fn say(&mut self, text: &str) {
        self.turn.iter_mut().for_each(|turn| turn.text.push_str(text));
    }

    pub fn correct_answer(&mut self, answer: String) {
        if let Some(turn) = &mut self.turn {
            turn.text = answer;
        }
    }

    pub fn use_tool(&mut self, tool: &str, summary: &str) {
        let Some(turn) = &mut self.turn else { return };
        if !turn.text.is_empty() {
            self.signals.send(Signal::Text(take(&mut turn.text)));
        }
        self.signals.send(Signal::Tool { tool: tool.to_owned(), summary: abridge(summary, 200) });
    }

    pub fn spend(&mut self, usage: Usage) {
        self.turn.iter_mut().for_each(|turn| turn.usage += usage);
    }

    pub fn set_background(&mut self, tasks: Vec<Task>) {
        self.has_subagents = tasks.iter().any(Task::is_subagent);
        self.signals.send(Signal::Background(tasks));
    }

    pub fn end(&mut self, ending: Ending) {
        let Some(Turn { text, usage, cancelled }) = self.turn.take() else { return };
        if let Some(sent) = self.sent.take_if(|sent| sent.taken).filter(|it| cancelled && !it.replied) {
            self.winding_down = Some(sent.call);
        }
        if !self.has_subagents {
            self.asks.close_all();
            self.calls = HashMap::new();
        }
        // Some agents report a cancelled turn as an error.
        let ending = if cancelled && ending != Ending::Done { Ending::Interrupted } else { ending };
        if !text.is_empty() {
            self.signals.send(if ending == Ending::Done { Signal::Answer(text) } else { Signal::Text(text) });
        }
        if ending == Ending::Interrupted && !cancelled && self.is_watched() {
            self.signals.send(Signal::OwnerStopped);
        }
        self.signals.send(Signal::TurnEnded { ending, usage });
    }

    pub fn hear(&mut self, message: Message) {
        match message {
            Message::Reply { id, result } => self.hear_reply(id, result),
            Message::Notification { method, mut params } if method == "session/update" => {
                let is_ours = params["sessionId"] == self.session;
                params.get_mut("update").into_iter().for_each(|update| self.hear_update(is_ours, update.take()));
            }
            Message::Notification { .. } => {}
            Message::Request { id, method, mut params } if method == "session/request_permission" => {
                self.infer_start();
                let call = self.note_call(params.get_mut("toolCall").map(Value::take).unwrap_or_default());
                self.asks.ask_permission(id, &call, &self.calls[&call], &params["options"]);
                if params["sessionId"] == self.session {
                    self.cancel_again();
                }
            }
            Message::Request { id, method, .. } => {
                self.peer.refuse(&id);
                self.notice(&format!("refused a request of an unknown kind: {}", abridge(&method, 80)));
            }
        }
    }

    fn infer_start(&mut self) {
        if !self.narrated {
            self.take_prompt();
        }
    }

    fn hear_reply(&mut self, id: u64, result: Result<Value, Failure>) {
        if self.winding_down.take_if(|call| *call == id).is_some() {
            return self.release_prompt();
        }
        let Some(sent) = &mut self.sent else { return };
        sent.replied |= sent.call == id;
        match result {
            _ if sent.receipt == Some(id) => self.take_prompt(),
            _ if sent.call != id => {}
            Ok(reply) if self.narrated => {
                if !sent.taken && reply["stopReason"] == "cancelled" {
                    self.not_taken("the prompt was cancelled in the agent's own queue".to_owned(), false);
                }
            }
            Ok(reply) => {
                self.take_prompt();
                self.spend(usage(&reply["usage"]));
                self.end(ending(reply["stopReason"].as_str().unwrap_or_default()));
            }
            Err(failure) => {
                self.take_prompt();
                self.end(Ending::Failed(failure.to_string()));
            }
        }
    }

    /// A subagent's updates have a session id of their own. Its asks need its tool calls, and no more.
    fn hear_update(&mut self, is_ours: bool, update: Value) {
        match update["sessionUpdate"].as_str().unwrap_or_default() {
            "agent_message_chunk" if is_ours => {
                self.infer_start();
                self.say(update["content"]["text"].as_str().unwrap_or_default());
            }
            "current_mode_update" if is_ours => {
                update["currentModeId"].as_str().into_iter().for_each(|mode| self.asks.follow_mode(mode));
            }
            kind @ ("tool_call" | "tool_call_update") => {
                let is_new = kind == "tool_call";
                let id = self.note_call(update);
                let Some(call) = self.calls.remove(&id) else { return };
                if is_ours && is_new {
                    self.infer_start();
                    self.use_tool(call.tool(), call.summary());
                }
                if !call.has_ended() {
                    self.calls.insert(id, call);
                }
            }
            _ => {}
        }
    }

    /// Adds to what is known of a tool call, and returns its id.
    fn note_call(&mut self, piece: Value) -> String {
        let id = piece["toolCallId"].as_str().unwrap_or_default().to_owned();
        self.calls.entry(id.clone()).or_default().update(piece);
        id
    }
}

pub fn ending(stop_reason: &str) -> Ending {
    match stop_reason {
        "end_turn" => Ending::Done,
        "cancelled" => Ending::Interrupted,
        other => Ending::Failed(format!("the agent ended the turn with {other:?}")),
    }
}

pub fn usage(report: &Value) -> Usage {
    let count = |name: &str| report[name].as_u64().unwrap_or_default();
    let cached_input_tokens = count("cachedReadTokens");
    Usage { input_tokens: count("inputTokens"), output_tokens: count("outputTokens"), cached_input_tokens }
}
