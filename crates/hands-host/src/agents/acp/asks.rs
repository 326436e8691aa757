//! The agent's open requests, and those that the session's mode settles with nobody asked.

use hands_core::ask::{Ask, Decision};
use hands_core::mode::Mode;
use serde_json::{Value, json};

use super::calls::Call;
use crate::agents::bridge::Peer;
use crate::agents::json::items;
use crate::agents::places::Places;
use crate::driver::{Context, Signal, Signals};

/// Words a decision as the reply to one request. `None` withdraws from it.
pub type Wording = Box<dyn Fn(Option<&Decision>) -> Value>;

pub struct Asks {
    signals: Signals,
    peer: Peer,
    pub places: Places,
    mode: Mode,
    open: Vec<OpenAsk>,
    count: u64,
    /// A tool call that needs nobody's approval.
    waived: Option<String>,
}

struct OpenAsk {
    key: String,
    id: Value,
    call: String,
    wording: Wording,
    decided: bool,
    replied: bool,
}

impl Asks {
    pub fn new(context: &Context, peer: Peer) -> Self {
        let (signals, places) = (context.signals.clone(), Places::of(context));
        Self { signals, peer, places, mode: context.mode(), open: Vec::new(), count: 0, waived: None }
    }

    pub fn is_planning(&self) -> bool {
        self.mode == Mode::Plan
    }

    /// Whether the mode lets this file be changed with nobody asked.
    pub fn may_edit(&self, file: &str) -> bool {
        self.mode >= Mode::Edits && self.places.is_plain_repo_file(&self.places.resolve(file))
    }

    pub fn waive(&mut self, call: &str) {
        self.waived = Some(call.to_owned());
    }

    /// The agent is in this one of its own modes now. An approved plan goes on in `ask`.
    pub fn follow_mode(&mut self, theirs: &str) {
        if self.is_planning() && theirs != "plan" {
            self.mode = Mode::Ask;
            self.signals.send(Signal::ModeChanged(Mode::Ask));
        }
    }

    /// Options are chosen by kind: some agents list "always" first.
    pub fn ask_permission(&mut self, id: Value, call_id: &str, call: &Call, options: &Value) {
        let option = |kind: &str| items(options).find(|it| it["kind"] == kind).map(|it| it["optionId"].clone());
        let (allow, reject) = (option("allow_once"), option("reject_once"));
        let is_waived = self.waived.take_if(|waived| waived == call_id).is_some();
        let objection = match () {
            () if allow.is_none() => Some("it offers no way to allow it just once"),
            () if call.touches_ours(&self.places) => Some("it touches the state folder of Remote Hands"),
            () if self.is_planning() && call.changes_something() && !is_waived => Some("the session is in plan mode"),
            () => None,
        };
        let wording = move |decision: Option<&Decision>| match decision
            .and_then(|decision| if *decision == Decision::Approve { &allow } else { &reject }.as_ref())
        {
            Some(option) => json!({ "outcome": { "outcome": "selected", "optionId": option } }),
            None => json!({ "outcome": { "outcome": "cancelled" } }),
        };
        if let Some(why) = objection {
            self.signals.send(Signal::Notice(format!("denied {:?}: {why}", call.to_ask().summary)));
            self.peer.reply(&id, wording(Some(&Decision::Deny { reason: None })));
        } else if is_waived || (self.mode >= Mode::Edits && call.only_edits_repo(&self.places)) {
            self.peer.reply(&id, wording(Some(&Decision::Approve)));
        } else {
            self.ask(id, call_id, call.to_ask(), Box::new(wording));
        }
    }

    pub fn ask(&mut self, id: Value, call: &str, ask: Ask, wording: Wording) {
        self.count += 1;
        let key = self.count.to_string();
        self.signals.send(Signal::Asked { key: key.clone(), ask });
        self.open.push(OpenAsk { key, id, call: call.to_owned(), wording, decided: false, replied: false });
    }

    /// The ask's tool call, and the reply that carries this decision.
    pub fn reply_for(&self, key: &str, decision: &Decision) -> Option<(String, Value)> {
        let open = self.open.iter().find(|open| open.key == key)?;
        Some((open.call.clone(), (open.wording)(Some(decision))))
    }

    /// With no `reply`, the decision went by another way. If the agent `confirms`, the ask is open until it has.
    pub fn settle(&mut self, key: &str, reply: Option<Value>, confirms: bool) {
        let Some(index) = self.open.iter().position(|open| open.key == key) else { return };
        let open = &mut self.open[index];
        (open.decided, open.replied) = (true, reply.is_some());
        reply.into_iter().for_each(|reply| self.peer.reply(&open.id, reply));
        if !confirms {
            self.close(index);
        }
    }

    /// Someone answered the oldest ask of this tool call.
    pub fn resolve(&mut self, call: &str) {
        if let Some(index) = self.open.iter().position(|open| open.call == call) {
            self.close(index);
        }
    }

    pub fn close_all(&mut self) {
        (0..self.open.len()).for_each(|_| self.close(0));
    }

    fn close(&mut self, index: usize) {
        let OpenAsk { key, id, wording, decided, replied, .. } = self.open.remove(index);
        // An agent may send no further request while one has no reply.
        if !replied {
            self.peer.reply(&id, wording(None));
        }
        self.signals.send(Signal::AskClosed { key, applied: decided });
    }
}
