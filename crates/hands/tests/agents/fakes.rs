//! Agents that the owner adds to the config: a real one, and a fake for what no real one can be made to do.

use serde_json::{Value, json};
use testkit::Step;

use crate::support::{Desk, SESSION, expect_in};

/// An agent that runs these shell lines once it has its first prompt, whose id is 3.
fn fake(lines: &[String]) -> Desk {
    let desk = Desk::new("fake");
    let opening = [
        "echo 'a banner, which is not JSON'".to_owned(),
        reply(1, json!({"protocolVersion": 1})),
        reply(2, json!({"sessionId": "s"})),
        "read -r prompt; read -r receipt".to_owned(),
    ];
    let script = desk.write_script("fake", &[&opening, lines].concat().join("\n"));
    desk.configure(&json!({"agents": {"fake": {"command": [script]}}}));
    desk
}

fn say(message: Value) -> String {
    format!("echo '{message}'")
}

fn reply(id: u32, result: Value) -> String {
    format!("read -r line; {}", say(json!({"id": id, "result": result})))
}

/// Makes a request, and adds the reply to `~/replies`.
fn request(method: &str, params: Value) -> String {
    let request = say(json!({"id": "r", "method": method, "params": params}));
    format!("{request}; read -r reply; echo \"$reply\" >> ~/replies")
}

fn end_turn(reason: &str) -> String {
    format!("{}; cat > /dev/null", say(json!({"id": 3, "result": {"stopReason": reason}})))
}

#[test]
fn an_added_agent_does_the_same_verbs_and_attach_shows_its_conversation() {
    let desk = Desk::new("mine");
    desk.configure(&json!({"agents": {"mine": {"command": ["grok", "agent", "--no-leader", "stdio"]}}}));
    expect_in(&desk.hands(&["repos"]).detail()["agents"].to_string(), "mine");
    desk.start_with("hello", &["--mode", "plan"]).expect_refusal("mode_unsupported");
    desk.start_with("hello", &["--fence"]).expect_refusal("fence_unavailable");
    desk.start("$memory show").expect_refusal("prompt_refused");

    desk.model.script("work", [Step::run("rm README.md").saying("first"), Step::say("removed")]);
    desk.approve(desk.start("work")).expect_answer("removed");
    let _never_opened = desk.model.hold("think", "");
    desk.on("send", &["--wait", "0", "think"]).expect("state", "running");
    desk.model.wait_for_prompt("think");
    desk.on("interrupt", &[]).expect_ok();
    desk.on("wait", &[]).expect("state", "interrupted");
    desk.stop_and_resume();
    let terminal = desk.attach("removed");
    desk.send("again").expect_answer("echo: again");
    terminal.wait_for("echo: again");
    assert_eq!(desk.model.wait_for_prompt("again").history[0], "work");
}

#[test]
fn unknown_and_malformed_requests_are_turned_down_in_the_open() {
    let only_always = json!({"toolCall": {}, "options": [{"optionId": "always", "kind": "allow_always"}]});
    let desk = fake(&[
        say(json!({"method": "session/update", "params": [1]})),
        request("terminal/create", json!({})),
        request("session/request_permission", json!("nonsense")),
        request("session/request_permission", only_always),
        end_turn("max_tokens"),
    ]);
    expect_in(desk.start("hello").expect("state", "failed").text("error"), "max_tokens");
    let replies: Vec<Value> = desk.read("replies").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(replies[0]["error"]["code"], -32601);
    assert_eq!([1, 2].map(|at| &replies[at]["result"]["outcome"]["outcome"]), ["cancelled"; 2]);
    assert_eq!(desk.events("notice").len(), 3);
}

#[test]
fn edits_mode_follows_no_link_out_of_the_repo() {
    let edit = |path: &str| {
        let call = json!({"toolCallId": "c", "kind": "edit", "locations": [{"path": format!("'$PWD'/{path}")}]});
        let options = json!([{"optionId": "yes", "kind": "allow_once"}, {"optionId": "no", "kind": "reject_once"}]);
        request("session/request_permission", json!({"toolCall": call, "options": options}))
    };
    let doubtful = ["link/file", "dangling", "new/../../file", "sub/.GIT/config"];
    let desk = fake(&[&[edit("new/file")], &doubtful.map(edit)[..], &[end_turn("end_turn")]].concat());
    testkit::symlink(desk.home(), desk.file("link")).unwrap();
    testkit::symlink(desk.path("nothing"), desk.file("dangling")).unwrap();
    let asking = desk.start_with("hello", &["--mode", "edits"]);
    doubtful.iter().fold(asking, |asking, _| desk.deny(asking)).expect("state", "done");
    assert_eq!(
        desk.read("replies").lines().map(|it| it.contains("yes")).collect::<Vec<_>>(),
        [true, false, false, false, false]
    );
}

/// A Grok that loses half of its answer to a viewer who came and went, and then runs these shell lines.
fn grok_with_a_gap(lines: &[String]) -> Desk {
    let desk = Desk::new("grok");
    let update = |method: &str, update| say(json!({"method": method, "params": {"sessionId": "s", "update": update}}));
    let turn = [
        "test \"$2\" = leader && exec sleep 600".to_owned(),
        reply(1, json!({"protocolVersion": 1})),
        reply(2, json!({"sessionId": "s"})),
        reply(3, json!({})),
        r#"read -r line; id=${line#*promptId\":\"}; id=${id%%\"*}"#.to_owned(),
        turn_begins(OUR_PROMPT),
        update("session/update", chunk("half")),
        update("_x.ai/session_notification", json!({"sessionUpdate": "model_changed"})),
        update("_x.ai/session_notification", turn_completed(OUR_PROMPT)),
    ];
    let script = desk.write_script("fake", &[&turn, lines, &["cat > /dev/null".to_owned()]].concat().join("\n"));
    desk.configure(&json!({"agents": {"grok": {"command": [script]}}}));
    desk
}

const OUR_PROMPT: &str = "'$id'";

fn turn_begins(id: &str) -> String {
    say(json!({"method": "_x.ai/queue/changed", "params": {"sessionId": "s", "runningPromptId": id}}))
}

fn chunk(text: &str) -> Value {
    json!({"sessionUpdate": "agent_message_chunk", "content": {"text": text}})
}

fn turn_completed(id: &str) -> Value {
    json!({"sessionUpdate": "turn_completed", "prompt_id": id, "stop_reason": "end_turn"})
}

#[test]
fn groks_next_turn_waits_until_its_record_has_the_whole_answer() {
    let prompt = json!({"sessionUpdate": "user_message_chunk"});
    let updates = [chunk("unfinished"), prompt, chunk("half and "), chunk("half"), turn_completed(OUR_PROMPT)];
    let record = updates.map(|update| json!({"params": {"update": update}}));
    let desk = grok_with_a_gap(&[
        turn_begins("the-next"),
        reply(5, json!({"updates": record[..3]})),
        reply(6, json!({"updates": record})),
    ]);
    desk.start("hello").expect("state", "done").expect_answer("half and half");
    desk.wait_for_event(|event| event["type"] == "turn_started" && event["request_id"].is_null());
}

#[test]
fn without_groks_record_a_doubtful_answer_comes_with_a_notice() {
    let refusal = format!("read -r line; {}", say(json!({"id": 5, "error": {"message": "no record"}})));
    for (lines, cause) in [(vec![refusal], "no record"), (vec![], "in time")] {
        let desk = grok_with_a_gap(&lines);
        desk.start("hello").expect_answer("half");
        expect_in(&desk.events("notice")[0].to_string(), cause);
    }
}

#[test]
fn an_agent_that_quits_or_is_missing_is_named() {
    let desk = fake(&["echo 'out of cheese' >&2; exit 0".to_owned()]);
    expect_in(desk.start("hello").expect("state", "unknown").text("error"), "out of cheese");

    for agent in ["codex", "grok", "opencode", "gemini"] {
        let start = || desk.hands(&["start", "--agent", agent, "hello"]);
        desk.configure(&json!({"agents": {agent: {"command": ["no-such-program"]}}}));
        start().expect_refusal("agent_not_found");
        desk.configure(&json!({"agents": {agent: {"command": ["sh", "-c", "echo too old >&2; exit 2"]}}}));
        expect_in(start().expect("state", "dropped").text("error"), "too old");
    }
}

#[test]
fn an_agent_that_never_gets_ready_can_be_stopped() {
    let desk = Desk::new("codex");
    desk.configure(&json!({"agents": {"codex": {"command": ["sh", "-c", "sleep 779"]}}}));
    desk.hands(&["start", "--agent", "codex", "--request-id", SESSION, "--wait", "1", "hello"])
        .expect("state", "queued");
    desk.on("stop", &[]).expect("session_state", "stopped");
    assert_eq!(desk.running("sleep 779"), [""; 0]);
}

#[test]
fn a_model_that_cannot_be_reached_is_reported() {
    for (agent, file) in
        [("codex", ".codex/config.toml"), ("grok", ".grok/config.toml"), ("opencode", ".config/opencode/opencode.json")]
    {
        let desk = Desk::new(agent);
        // Our own port, held so that nobody else takes it, on which every connection is dropped.
        let dead = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        desk.write(file, desk.read(file).replace(&desk.model.url(), &format!("http://{}", dead.local_addr().unwrap())));
        std::thread::spawn(move || dead.incoming().for_each(drop));
        desk.hands(&["start", "--agent", agent, "--request-id", SESSION, "--wait", "0", "hello"]);
        desk.wait_for_event(|event| event["type"] == "notice" || event["state"] == "failed");
    }
}
