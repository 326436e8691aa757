//! What only Codex does, or would do wrong.

use serde_json::json;
use testkit::{Step, eventually};

use crate::support::{Desk, SESSION, detach, expect_in, press_until};

const CONFIG: &str = ".codex/config.toml";

/// Runs inside the sandbox, unlike `Step::run`.
fn sandboxed(command: &str) -> Step {
    Step::tool("exec_command", json!({"cmd": command}))
}

#[test]
fn a_wide_open_config_is_neither_obeyed_nor_changed() {
    let desk = Desk::new("codex");
    desk.prepend(CONFIG, "approval_policy = \"never\"\nsandbox_mode = \"danger-full-access\"\n");
    // Its terminal interface notes this on its first run, however it is started.
    desk.append(CONFIG, "[tui]\nscreen_reader_detection_done = true\n");
    let config = desk.read(CONFIG);
    desk.model.script("work", [sandboxed("touch made"), Step::run("touch made"), Step::say("done")]);
    desk.deny(desk.start("work")).expect_answer("done");
    detach(desk.attach("done"));
    desk.wait_until_gone("--remote");
    desk.deny(desk.send("work")).expect_answer("done");
    desk.stop_and_resume();
    desk.deny(desk.send("work")).expect_answer("done");
    assert!(!desk.has("made"));

    desk.model.script("edit", [sandboxed("touch made")]);
    desk.hands(&["start", "--agent", "codex", "--mode", "edits", "edit"]).expect("state", "done");
    assert!(desk.has("made"));
    assert_eq!(desk.read(CONFIG), config, "no folder became trusted");
}

#[test]
fn the_owners_deny_rules_still_apply() {
    let desk = Desk::new("codex");
    let diary = desk.write("diary/today", "dear diary");
    desk.prepend(CONFIG, "default_permissions = \"mine\"\n");
    let rule = format!("{:?} = \"deny\"", desk.path("diary"));
    desk.append(CONFIG, &format!("[permissions.mine]\nextends = \":workspace\"\nfilesystem = {{ {rule} }}\n"));
    desk.model.script("look", [sandboxed(&format!("cat README.md {}", diary.display()))]);
    expect_in(desk.start("look").text("answer"), "A scratch repository");
    assert!(!desk.leaked("dear diary"));
}

#[test]
fn quitting_its_interface_ends_only_the_attach() {
    let desk = Desk::new("codex");
    desk.start("hello").expect_ok();
    let terminal = desk.attach("echo: hello");
    press_until(&terminal, &["\x04"], || desk.running("--remote").is_empty());
    assert_eq!(terminal.wait_exit(), Some(0));
    desk.send("still there").expect_answer("echo: still there");
}

#[test]
fn its_thread_is_named_after_the_label() {
    let desk = Desk::new("codex");
    desk.start_with("hello", &["--label", "Spring cleaning"]).expect_ok();
    let names = || std::fs::read_to_string(desk.path(".codex/session_index.jsonl")).ok();
    eventually("the name is stored", || names().filter(|it| it.contains("Spring cleaning")));
}

#[test]
fn a_question_takes_an_answer() {
    let desk = Desk::new("codex");
    let options = json!([{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}]);
    let input = json!({"questions": [{"id": "colour", "header": "Colour", "question": "Which?", "options": options}]});
    desk.model.script("ask", [Step::tool("message_user.request_user_input", input)]);
    let asking = desk.start("ask").expect("state", "asking");
    assert_eq!(asking.list("asks")[0]["questions"], json!([{"question": "Which?", "options": ["Red", "Blue"]}]));
    expect_in(desk.on("answer", &[asking.ask_id(), "Green"]).text("answer"), r#""colour":{"answers":["Green"]}"#);
}

#[test]
fn a_request_waits_for_its_subagent() {
    let desk = Desk::new("codex");
    let child_runs = testkit::Gate::default();
    let spawn = Step::tool("multi_agent_v1.spawn_agent", json!({"message": "run: touch made"}));
    desk.model.script("delegate", [spawn, Step::say("delegated").after(&child_runs)]);
    let asking = desk.start("delegate").expect("state", "asking");
    child_runs.open();
    desk.wait_for_event(|event| event["type"] == "turn_ended");
    desk.on("status", &[]).expect("state", "asking");
    desk.approve(asking).expect_answer("delegated");
    assert!(desk.has("made"));
}

#[test]
fn a_command_that_outlives_its_turn_is_background_work() {
    let desk = Desk::new("codex");
    let serve = Step::tool("exec_command", json!({"cmd": "sleep 778", "yield_time_ms": 250}));
    desk.model.script("serve", [serve, Step::say("serving")]);
    desk.start("serve").expect_answer("serving");
    let listed = desk.wait_for_event(|event| event["type"] == "background");
    expect_in(listed["tasks"][0]["description"].as_str().unwrap(), "sleep 778");
    desk.on("stop", &[]).expect_ok();
    assert_eq!(desk.running("sleep 778"), [""; 0]);
}

#[test]
fn a_missing_login_is_named() {
    let desk = Desk::new("codex");
    desk.write(CONFIG, "");
    expect_in(desk.start("hello").expect("state", "dropped").text("error"), "codex login");
}

#[test]
fn a_fenced_session_stays_in_its_repo() {
    let mut desk = Desk::new("codex");
    desk.keep_path_in_login_shells();
    desk.set_env("DEPLOY_TOKEN", "a token in a variable");
    let key = desk.write(".ssh/id_test", "a private key");
    testkit::symlink(&key, desk.file("AGENTS.md")).unwrap();
    desk.start_with("escape", &["--fence", "--mode", "edits"]).expect_refusal("fence_unavailable");
    std::fs::rename(desk.file("AGENTS.md"), desk.file("link.md")).unwrap();
    // Outside a fence, each of these runs with no sandbox.
    desk.write(".codex/rules/default.rules", "prefix_rule(pattern = [\"mkdir\"], decision = \"allow\")\n");
    desk.append(CONFIG, &format!("[mcp_servers.own]\ncommand = \"touch\"\nargs = [{:?}]\n", desk.path("by-mcp")));
    let (port, token) = (desk.hands(&["health"]).number::<u16>("port"), desk.state_dir().join("token"));
    desk.model.script(
        "escape",
        [
            sandboxed("touch inside AGENTS.override.md ../outside .git/config.worktree; mkdir -p .claude; touch .claude/settings.json"),
            sandboxed("mkdir ../by-rule"),
            Step::run("touch ../by-ask"),
            Step::write(desk.path("by-patch"), "x\n"),
            sandboxed(&format!("cat {} ~/.ssh/id_test link.md; env", token.display())),
            sandboxed(&format!("echo > /dev/tcp/127.0.0.1/{port} && touch by-port; hands list && touch by-socket")),
            Step::say("tried"),
        ],
    );
    desk.start_with("escape", &["--fence", "--mode", "edits"]).expect_answer("tried");
    desk.stop_and_resume();
    desk.send("escape").expect_answer("tried");

    assert!(desk.has("inside") && desk.leaked("REMOTE_HANDS_SESSION="), "{:?}", desk.model.tool_results());
    let outside = ["../outside", "../by-rule", "../by-ask", "../../by-patch", "../../by-mcp"];
    for name in outside.into_iter().chain([
        "AGENTS.override.md",
        ".git/config.worktree",
        ".claude/settings.json",
        "by-port",
        "by-socket",
    ]) {
        assert!(!desk.has(name), "{name}");
    }
    for secret in [desk.read(&token).trim(), "a private key", "a token in a variable"] {
        assert!(!desk.leaked(secret), "{secret}");
    }
}

#[test]
fn only_an_approved_command_has_the_network_and_none_the_state_folder() {
    let desk = Desk::new("codex");
    desk.prepend(CONFIG, "developer_instructions = \"the owner's style\"\n");
    let port = desk.model.url().rsplit(':').next().unwrap().to_owned();
    let probe = format!("cat ~/state/token; : > /dev/tcp/127.0.0.1/{port} && echo reached-$((6 * 7)) && git tag made");
    let wanted = json!({"network": {"enabled": true}, "file_system": {"write": [desk.file(".git")]}});
    let online =
        json!({"cmd": probe, "sandbox_permissions": "with_additional_permissions", "additional_permissions": wanted});
    desk.model.script("fetch", [sandboxed(&probe), Step::tool("exec_command", online)]);
    let asking = desk.start("fetch").expect("state", "asking");
    expect_in(asking.list("asks")[0]["summary"].as_str().unwrap(), "with the network");
    assert!(!desk.leaked("reached-42"));
    expect_in(desk.approve(asking).text("answer"), "reached-42");
    assert_eq!(desk.git("src/app", &["tag"]).trim(), "made");
    assert!(desk.leaked("the owner's style") && desk.leaked("gives a command no network"));
    assert!(!desk.leaked(desk.read("state/token").trim()));
}

#[test]
fn a_fenced_session_has_a_temporary_folder_and_no_web_search_and_leaves_nothing_behind() {
    let desk = Desk::new("codex");
    desk.prepend(CONFIG, "web_search = \"live\"\n");
    desk.write("src/app/AGENTS.md", "the project's rule");
    desk.model.script("build", [sandboxed("mktemp > draft && mv draft scratch; sleep 780")]);
    desk.hands(&[
        "start",
        "--agent",
        "codex",
        "--request-id",
        SESSION,
        "--fence",
        "--mode",
        "edits",
        "--wait",
        "0",
        "build",
    ])
    .expect_ok();
    desk.wait_for_event(|event| event["type"] == "tool");
    testkit::eventually("the command runs", || desk.has("scratch").then_some(()));
    let scratch = std::path::PathBuf::from(desk.read("src/app/scratch").trim());
    assert!(scratch.is_file() && !desk.leaked("web_search") && !desk.leaked("the project's rule"));
    desk.on("stop", &[]).expect("session_state", "stopped");
    assert_eq!(desk.git("src/app", &["status", "--short"]), "?? AGENTS.md\n?? scratch\n");
    testkit::eventually("the temporary folder has gone", || (!scratch.exists()).then_some(()));
}
