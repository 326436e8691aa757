//! Chat completions, as Grok and OpenCode speak them.

use serde_json::{Value, json};

use super::Step;
use super::call::Entry;
use super::script::Tool;
use super::wire::{self, INPUT_TOKENS, OUTPUT_TOKENS, Request, Wire, items, texts};

pub struct Chat;

impl Wire for Chat {
    fn is_side_call(request: &Request) -> bool {
        // Grok's side calls carry tools too, but belong to no turn.
        let outside_turn = is_grok(request) && !request.headers.contains_key("x-grok-turn-idx");
        outside_turn || items(&request.body["tools"]).is_empty()
    }

    fn conversation(request: &Request) -> Vec<Entry> {
        let messages = items(&request.body["messages"]);
        let entry = |(index, message): (usize, &Value)| {
            let content = &message["content"];
            match message["role"].as_str() {
                Some("assistant") => Entry::Reply,
                Some("tool") => Entry::ToolResult(texts(content).collect()),
                // Grok gives the reason for a denial this way.
                Some("user")
                    if is_grok(request)
                        && index > 0
                        && messages[index - 1]["role"] == "tool"
                        && !content.to_string().contains("<user_query>") =>
                {
                    Entry::Context
                }
                Some("user") if is_grok(request) => grok_query(&texts(content).collect::<String>()),
                // OpenCode puts its reminders in blocks after the prompt.
                Some("user") => wire::user_entry(texts(content).next().unwrap_or(""), &["<system-reminder>"]),
                _ => Entry::Context,
            }
        };
        messages.iter().enumerate().map(entry).collect()
    }

    fn reply(request: &Request, step: &Step) -> String {
        let mut delta = json!({"role": "assistant", "content": step.text});
        if let Some(tool) = &step.tool {
            let (name, input) = tool_call(tool, is_grok(request));
            delta["tool_calls"] = json!([{
                "index": 0,
                "id": format!("call_{}", request.serial),
                "type": "function",
                "function": {"name": name, "arguments": input.to_string()},
            }]);
        }
        let finish_reason = if step.tool.is_some() { "tool_calls" } else { "stop" };
        let mut chunk = chunk(request, &delta, Some(finish_reason));
        chunk["usage"] = json!({
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        });
        format!("data: {chunk}\n\ndata: [DONE]\n\n")
    }
}

/// An event with text that comes before the step's own.
pub fn opening_text(request: &Request, text: &str) -> String {
    format!("data: {}\n\n", chunk(request, &json!({"role": "assistant", "content": text}), None))
}

fn chunk(request: &Request, delta: &Value, finish_reason: Option<&str>) -> Value {
    json!({
        "id": format!("chat_{}", request.serial),
        "object": "chat.completion.chunk",
        "created": 0,
        "model": request.body["model"],
        "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
    })
}

fn is_grok(request: &Request) -> bool {
    request.headers.contains_key("x-grok-client-version")
}

fn grok_query(text: &str) -> Entry {
    let query = text.split_once("<user_query>\n").and_then(|(_, rest)| rest.rsplit_once("\n</user_query>"));
    // A subagent's prompt, and a verbatim one, come bare.
    query.map_or_else(|| wire::user_entry(text, &["<"]), |(prompt, _)| Entry::Prompt(prompt.to_owned()))
}

fn tool_call(tool: &Tool, grok: bool) -> (&str, Value) {
    let (shell, path_key) = if grok { ("run_terminal_command", "file_path") } else { ("bash", "filePath") };
    match tool {
        Tool::Shell(command) => (shell, json!({"command": command, "description": "A scripted command"})),
        Tool::Write { path, content } => ("write", json!({path_key: path, "content": content})),
        Tool::Named { name, input } => (name, input.clone()),
    }
}
