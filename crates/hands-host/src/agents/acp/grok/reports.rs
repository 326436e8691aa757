//! Grok's own messages, which tell of every turn and of the work outside turns.

use std::time::Duration;

use hands_core::Result;
use hands_core::event::Task;
use hands_core::text::{Prompt, abridge};
use serde_json::{Value, json};
use uuid::Uuid;

use super::record::Lookup;
use super::{asks, guard};
use crate::agents::DENIED;
use crate::agents::acp::{Dialect, Turns, turns};
use crate::agents::bridge::Message;
use crate::agents::json::{items, text};
use crate::agents::places::Places;
use crate::driver::Ending;

/// Grok moves most of a longer prompt to a file, unless it is told not to.
const VERBATIM_BYTES: usize = 20_000;
/// How long an idle Grok gets to take up a subagent's report, which it may have read already.
const REPORT_PATIENCE: Duration = Duration::from_secs(3);
const REPORT_OVERDUE: &str = "hands/report_overdue";

pub struct Grok {
    places: Places,
    /// The ids of our latest prompt, and of the latest turn's.
    ours: String,
    running: String,
    for_owner: bool,
    /// Whether some of this turn's text may not have reached us.
    in_doubt: bool,
    lookup: Option<Lookup>,
    subagents: Vec<Subagent>,
    shells: Vec<Task>,
}

struct Subagent {
    task: Task,
    /// Whether it has ended, and only its report's turn is still to come.
    reporting: bool,
}

impl Dialect for Grok {
    const NARRATES: bool = true;

    fn announce(&mut self, prompt: &Prompt) -> Result<Value> {
        // The file may have been made while the prompt was queued.
        guard::refuse_mentions(prompt, &self.places)?;
        self.ours = Uuid::new_v4().to_string();
        Ok(json!({ "promptId": self.ours, "verbatim": prompt.as_str().len() > VERBATIM_BYTES }))
    }

    fn hear(&mut self, message: Message, turns: &mut Turns) -> Option<Message> {
        self.in_doubt |= turns.is_watched();
        match &message {
            // History, for an interface that is joining.
            Message::Notification { params, .. } if params["_meta"]["isReplay"] == true => {}
            _ if self.lookup.is_some() => self.await_record(message, turns),
            Message::Request { id, method, params } => {
                let (ask, wording) = match method.as_str() {
                    "_x.ai/ask_user_question" => asks::questions(params),
                    "_x.ai/exit_plan_mode" => asks::plan(params),
                    "_x.ai/hooks/run" => {
                        let objection = guard::objection(params, turns, self.for_owner);
                        if guard::writes_plan(params) {
                            turns.asks.waive(text(&params["toolUseId"]));
                        }
                        let verdict = objection.map(|why| json!({ "decision": "deny", "systemMessage": why }));
                        turns.peer.reply(id, verdict.unwrap_or_else(|| json!({})));
                        return None;
                    }
                    _ => return Some(message),
                };
                turns.asks.ask(id.clone(), text(&params["toolCallId"]), ask, wording);
            }
            Message::Notification { method, params } => match method.as_str() {
                "_x.ai/queue/changed" if params["sessionId"] == turns.session => self.begin(params, turns),
                "_x.ai/session_notification" => {
                    self.note(params["sessionId"] == turns.session, &params["update"], turns)
                }
                // The only sign of a turn that the owner took back before the model had answered.
                "_x.ai/session/prompt_complete"
                    if params["promptId"] == self.running && params["stopReason"] == "cancelled" =>
                {
                    turns.end(Ending::Interrupted);
                }
                REPORT_OVERDUE if !turns.is_running() && params["after"] == self.running => {
                    self.subagents.retain(|subagent| !subagent.reporting);
                    self.send_background(turns);
                }
                _ => return Some(message),
            },
            Message::Reply { .. } => return Some(message),
        }
        None
    }

    fn deny(&mut self, _call: &str, reason: Option<String>, mut reply: Value, _turns: &Turns) -> Option<Value> {
        reply["_meta"] = json!({ "followup_message": reason.as_deref().unwrap_or(DENIED) });
        Some(reply)
    }

    fn interrupt(&mut self, turns: &mut Turns, spare: &[String]) {
        for Subagent { task, .. } in self.subagents.iter().filter(|it| !spare.contains(&it.task.id)) {
            turns.peer.request("_x.ai/subagent/cancel", json!({ "sessionId": turns.session, "subagentId": task.id }));
        }
    }
}

impl Grok {
    pub fn new(places: Places) -> Self {
        Self {
            places,
            ours: String::new(),
            running: String::new(),
            for_owner: false,
            in_doubt: false,
            lookup: None,
            subagents: Vec::new(),
            shells: Vec::new(),
        }
    }

    fn begin(&mut self, queue: &Value, turns: &mut Turns) {
        let Some(id) = queue["runningPromptId"].as_str().filter(|id| *id != self.running) else { return };
        // The turn before may be reported as ended only after this, when the owner's prompt cut it short.
        turns.end(Ending::Interrupted);
        id.clone_into(&mut self.running);
        self.in_doubt = turns.is_watched();
        // Grok names a turn of its own after the cause, as in `subagent-completed-ID`.
        self.for_owner = id != self.ours && Uuid::try_parse(id).is_ok();
        if id == self.ours {
            turns.take_prompt();
        } else {
            turns.begin_other(self.for_owner.then(|| text(&queue["runningText"]).to_owned()));
        }
        self.subagents.retain(|subagent| !id.ends_with(&subagent.task.id));
        self.send_background(turns);
    }

    fn note(&mut self, is_ours: bool, update: &Value, turns: &mut Turns) {
        match text(&update["sessionUpdate"]) {
            "interaction_resolved" => turns.asks.resolve(text(&update["tool_call_id"])),
            _ if !is_ours => {}
            "turn_completed" if update["prompt_id"] == self.running => self.complete(update, turns),
            // It follows each load, so it tells of a viewer who came and went.
            "model_changed" => self.in_doubt = true,
            "retry_state" if update["type"] == "retrying" => {
                turns.notice(&format!("the model failed, and Grok tries again: {}", text(&update["reason"])));
            }
            "subagent_spawned" => {
                let task = task(&update["subagent_id"], "subagent", &update["description"]);
                self.subagents.push(Subagent { task, reporting: false });
                self.send_background(turns);
            }
            "subagent_finished" => {
                let is_it = |subagent: &Subagent| update["subagent_id"] == subagent.task.id;
                self.subagents.retain(|subagent| !is_it(subagent) || update["will_wake"] == true);
                self.subagents.iter_mut().for_each(|subagent| subagent.reporting |= is_it(subagent));
                self.send_background(turns);
                self.await_reports(turns);
            }
            "background_tasks" => {
                let running = items(&update["tasks"]).filter(|it| it["status"] == "running");
                self.shells = running.map(|it| task(&it["task_id"], "shell", &it["command"])).collect();
                self.send_background(turns);
            }
            _ => {}
        }
    }

    fn complete(&mut self, report: &Value, turns: &mut Turns) {
        self.for_owner = false;
        turns.spend(turns::usage(&report["usage"]));
        match (turns::ending(text(&report["stop_reason"])), report["agent_result"].as_str()) {
            (Ending::Done, _) if self.in_doubt && turns.is_running() => {
                self.lookup = Some(Lookup::begin(&self.running, turns));
            }
            (Ending::Failed(_), Some(cause)) => self.end(Ending::Failed(cause.to_owned()), turns),
            (ending, _) => self.end(ending, turns),
        }
    }

    fn await_record(&mut self, message: Message, turns: &mut Turns) {
        let Some(lookup) = &mut self.lookup else { return };
        match lookup.hear(message, turns) {
            None => return,
            Some(Ok(answer)) => turns.correct_answer(answer),
            Some(Err(failure)) => turns.notice(&format!("the answer may have a gap; Grok's record failed: {failure}")),
        }
        self.end(Ending::Done, turns);
        for message in self.lookup.take().into_iter().flat_map(|lookup| lookup.later) {
            self.hear(message, turns).into_iter().for_each(|message| turns.hear(message));
        }
    }

    fn end(&self, ending: Ending, turns: &mut Turns) {
        turns.end(ending);
        self.await_reports(turns);
    }

    fn await_reports(&self, turns: &Turns) {
        if self.subagents.iter().any(|subagent| subagent.reporting) {
            turns.peer.remind(REPORT_PATIENCE, REPORT_OVERDUE, json!({ "after": self.running }));
        }
    }

    fn send_background(&self, turns: &mut Turns) {
        turns.set_background(self.subagents.iter().map(|it| &it.task).chain(&self.shells).cloned().collect());
    }
}

fn task(id: &Value, kind: &str, description: &Value) -> Task {
    Task { id: text(id).to_owned(), kind: kind.to_owned(), description: abridge(text(description), 200) }
}
