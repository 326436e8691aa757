//! Anthropic's Messages API, as Claude Code speaks it.

use serde_json::{Value, json};

use super::Step;
use super::call::Entry;
use super::script::Tool;
use super::wire::{self, INPUT_TOKENS, OUTPUT_TOKENS, Request, Wire, items, texts};

const ADDED_BY_AGENT: &[&str] =
    &["<system-reminder>", "[Request interrupted by user", "Stop hook feedback:", "Output token limit hit."];

pub struct Messages;

impl Wire for Messages {
    fn conversation(request: &Request) -> Vec<Entry> {
        let mut entries = Vec::new();
        for message in items(&request.body["messages"]) {
            let content = &message["content"];
            match message["role"].as_str() {
                Some("assistant") => entries.push(Entry::Reply),
                Some("user") => {
                    let results = items(content).iter().filter(|b| b["type"] == "tool_result");
                    entries.extend(results.map(|b| Entry::ToolResult(texts(&b["content"]).collect())));
                    entries.extend(texts(content).map(|t| wire::user_entry(t, ADDED_BY_AGENT)));
                }
                _ => entries.push(Entry::Context),
            }
        }
        entries
    }

    fn reply(request: &Request, step: &Step) -> String {
        let text = step
            .text
            .as_ref()
            .map(|text| (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text})));
        let tool = step.tool.as_ref().map(tool_call).map(|(name, input)| {
            let id = format!("toolu_{}", request.serial);
            (
                json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
                json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            )
        });
        let stop_reason = match tool {
            _ if step.cut_short => "max_tokens",
            Some(_) => "tool_use",
            None => "end_turn",
        };

        let mut events = vec![json!({"type": "message_start", "message": {
            "id": format!("msg_{}", request.serial),
            "type": "message",
            "role": "assistant",
            "model": request.body["model"],
            "content": [],
            "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 0},
        }})];
        for (index, (block, delta)) in text.into_iter().chain(tool).enumerate() {
            events.extend([
                json!({"type": "content_block_start", "index": index, "content_block": block}),
                json!({"type": "content_block_delta", "index": index, "delta": delta}),
                json!({"type": "content_block_stop", "index": index}),
            ]);
        }
        events.push(json!({
            "type": "message_delta",
            "delta": {"stop_reason": stop_reason},
            "usage": {"output_tokens": OUTPUT_TOKENS},
        }));
        events.push(json!({"type": "message_stop"}));
        wire::named_events(&events)
    }
}

fn tool_call(tool: &Tool) -> (&str, Value) {
    match tool {
        Tool::Shell(command) => ("Bash", json!({"command": command})),
        Tool::Write { path, content } => ("Write", json!({"file_path": path, "content": content})),
        Tool::Named { name, input } => (name, input.clone()),
    }
}
