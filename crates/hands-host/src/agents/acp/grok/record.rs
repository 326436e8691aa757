//! A turn's answer, from Grok's record. While a client loads the session, as the owner's interface does on
//! attaching, Grok sends the live text to nobody.

use std::time::Duration;

use serde_json::{Value, json};

use crate::agents::acp::Turns;
use crate::agents::bridge::Message;
use crate::agents::json::{items, text};

const PATIENCE: Duration = Duration::from_secs(5);
const OVERDUE: &str = "hands/record_overdue";
/// Grok reports a turn's end a moment before it has recorded it, and no event tells of that.
const PAUSE: Duration = Duration::from_millis(10);
const ASK_AGAIN: &str = "hands/ask_for_record";

/// A request for the record of a turn that has just ended.
pub struct Lookup {
    prompt: String,
    call: u64,
    /// What has come since, which must not overtake the turn's end.
    pub later: Vec<Message>,
}

impl Lookup {
    pub fn begin(prompt: &str, turns: &Turns) -> Self {
        turns.peer.remind(PATIENCE, OVERDUE, prompt.into());
        Self { prompt: prompt.to_owned(), call: request(turns), later: Vec::new() }
    }

    /// Returns the answer, or why there is none, once that is settled.
    pub fn hear(&mut self, message: Message, turns: &Turns) -> Option<Result<String, String>> {
        match message {
            Message::Reply { id, result } if id == self.call => {
                let settled = result.map(|record| answer_in(&record, &self.prompt)).map_err(String::from).transpose();
                if settled.is_none() {
                    turns.peer.remind(PAUSE, ASK_AGAIN, Value::Null);
                }
                return settled;
            }
            Message::Notification { method, .. } if method == ASK_AGAIN => self.call = request(turns),
            Message::Notification { method, params } if method == OVERDUE && params == self.prompt => {
                return Some(Err("it did not come in time".to_owned()));
            }
            other => self.later.push(other),
        }
        None
    }
}

fn request(turns: &Turns) -> u64 {
    let folder = turns.asks.places.folder.to_string_lossy();
    // The last two turns, because the next may have begun.
    turns.peer.request("_x.ai/session/updates", json!({ "sessionId": turns.session, "cwd": folder, "turnIndex": 2 }))
}

/// What was said after the turn's last tool call, if the record reaches the turn's end.
fn answer_in(record: &Value, prompt: &str) -> Option<String> {
    let mut answer = String::new();
    for update in items(&record["updates"]).map(|it| &it["params"]["update"]) {
        match text(&update["sessionUpdate"]) {
            "agent_message_chunk" => answer.push_str(text(&update["content"]["text"])),
            "turn_completed" if update["prompt_id"] == prompt => return Some(answer),
            "turn_completed" | "user_message_chunk" | "tool_call" => answer.clear(),
            _ => {}
        }
    }
    None
}
