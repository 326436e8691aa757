//! A turn's answer, from Grok's record. While any client loads the session, as the owner's interface does on
//! attaching and ours after a lost connection, Grok sends the live text to nobody.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::agents::acp::Turns;
use crate::agents::bridge::{Failure, Message};
use crate::agents::json::{items, text};

/// Grok reports a turn's end a moment before it has recorded it.
const RECORD_PATIENCE: Duration = Duration::from_secs(3);

/// A request for the record of a turn that has just ended.
pub struct Lookup {
    prompt: String,
    call: u64,
    deadline: Instant,
    /// What has come since, which must not overtake the turn's end.
    pub later: Vec<Message>,
}

impl Lookup {
    pub fn begin(prompt: &str, turns: &Turns) -> Self {
        let deadline = Instant::now() + RECORD_PATIENCE;
        Self { prompt: prompt.to_owned(), call: request(turns), deadline, later: Vec::new() }
    }

    pub fn ask_again(&mut self, turns: &Turns) {
        self.call = request(turns);
    }

    /// Returns the answer, or why there is none, once that is settled.
    pub fn hear(&mut self, message: Message, turns: &Turns) -> Option<Result<String, Failure>> {
        match message {
            Message::Reply { id, result } if id == self.call => match result.map(|it| answer_in(&it, &self.prompt)) {
                Ok(None) if Instant::now() < self.deadline => self.ask_again(turns),
                Ok(answer) => return Some(answer.ok_or_else(|| "it does not hold the turn".to_owned().into())),
                Err(failure) => return Some(Err(failure)),
            },
            other => self.later.push(other),
        }
        None
    }
}

pub fn ends_turn(update: &Value, prompt: &str) -> bool {
    update["sessionUpdate"] == "turn_completed" && update["prompt_id"] == prompt
}

fn request(turns: &Turns) -> u64 {
    // The last two turns, because the next may have begun.
    let params =
        json!({ "sessionId": turns.session, "cwd": turns.asks.places.folder.to_string_lossy(), "turnIndex": 2 });
    turns.peer.request("_x.ai/session/updates", params)
}

/// What was said after the turn's last tool call, if the record reaches the turn's end.
fn answer_in(record: &Value, prompt: &str) -> Option<String> {
    let mut answer = String::new();
    for update in items(&record["updates"]).map(|it| &it["params"]["update"]) {
        match text(&update["sessionUpdate"]) {
            _ if ends_turn(update, prompt) => return Some(answer),
            "agent_message_chunk" => answer.push_str(text(&update["content"]["text"])),
            "tool_call" | "turn_completed" => answer.clear(),
            _ => {}
        }
    }
    None
}
