//! A request is `done` only when it is: subagents, hooks, errors and interrupts.

use serde_json::json;
use testkit::{Gate, Step};

use crate::support::*;

#[test]
fn a_request_is_not_done_while_its_subagent_works() {
    let m = machine();
    let subagent = m.model.hold("dig deeper", "dug");
    let task = json!({"description": "Dig", "prompt": "dig deeper", "run_in_background": true});
    m.model.script("delegate", [Step::tool("Agent", task), Step::say("Handed over."), Step::say("It has reported.")]);
    m.model.script_containing("<task-notification>", [Step::say("It has reported.")]);

    m.start_with("delegate", &["--wait", "0"]).expect_ok();
    m.wait_for_event("turn_ended");
    let between = m.on_session("wait", &["--timeout", "0.5"]).expect("state", "running").expect_code(3);
    assert_eq!(column(between.list("background"), "type"), ["subagent"]);

    subagent.open();
    m.on_session("wait", &[]).expect_answer("Handed over.\n\nIt has reported.").expect("background", json!([]));
}

fn delegate(prompt: &str) -> Step {
    Step::tool("Agent", json!({"description": "Help", "prompt": prompt, "run_in_background": true}))
}

#[test]
fn an_interrupted_subagent_starts_no_further_turn() {
    let m = machine();
    let _never_opened = m.model.hold("dig deeper", "");
    m.model.script("delegate", [delegate("dig deeper"), Step::say("Handed over.")]);
    m.start_with("delegate", &["--wait", "0"]).expect_ok();
    m.wait_for_event("turn_ended");

    m.on_session("interrupt", &[]).expect_ok();

    m.wait_for(SESSION).expect("state", "interrupted");
    m.send("next").expect_answer("echo: next");
    m.send("and last").expect_answer("echo: and last");
    assert_eq!(of_type(&m.events(), "turn_started").len(), 3);
}

#[test]
fn the_owners_subagent_is_neither_waited_for_nor_a_callers_to_end() {
    let m = machine();
    let caller = |args: &[&str]| m.hands(&[&["--as", "default"], args].concat());
    caller(&["start", "--request-id", SESSION, "hello"]).expect_ok();
    let _never_opened = m.model.hold("dig deeper", "");
    m.model.script("delegate", [delegate("dig deeper"), Step::say("Handed over.")]);
    let owner = m.attach("echo: hello");
    owner.submit("delegate");
    m.wait_for_event("background");

    caller(&["send", SESSION, "mine"]).expect_answer("echo: mine");
    caller(&["interrupt", SESSION]).expect_ok();

    assert_eq!(column(caller(&["send", SESSION, "again"]).list("background"), "type"), ["subagent"]);
}

#[test]
fn a_subagents_ask_outlasts_the_answer_to_another() {
    let m = machine();
    let subagent_asks = testkit::Gate::default();
    m.model.script("delegate", [delegate("run: touch one"), Step::run("touch two").after(&subagent_asks)]);
    let first = m.start("delegate").expect("state", "asking");
    subagent_asks.open();
    let both = m.on_session("wait", &["--after", &first.detail()["cursor"].to_string()]);
    m.attach("Do you want to proceed?");

    m.on_session("approve", &[both.list("asks")[1]["ask_id"].as_str().unwrap()]);
    m.wait_for_event("turn_ended");

    m.on_session("approve", &[first.ask_id()]).expect("state", "done");
    assert!(m.in_repo("one") && m.in_repo("two"));
}

#[test]
fn a_background_shell_is_reported_after_a_turn_that_failed() {
    let m = machine();
    let server = Step::tool("Bash", json!({"command": "sleep 7002", "run_in_background": true}));
    m.model.script("serve", [server, Step::fail(400, "no such thing")]);
    m.claude_settings(&json!({"permissions": {"allow": ["Bash"]}}));

    let reply = m.start("serve").expect("state", "failed");

    assert_eq!(column(reply.list("background"), "type"), ["shell"]);
}

#[test]
fn a_background_shell_is_reported_but_not_waited_for() {
    let m = machine();
    let server = Step::tool("Bash", json!({"command": "sleep 7001", "run_in_background": true}));
    m.model.script("serve", [server, Step::say("Serving.")]);
    m.claude_settings(&json!({"permissions": {"allow": ["Bash"]}}));

    let reply = m.start("serve").expect_answer("Serving.");

    assert_eq!(column(reply.list("background"), "type"), ["shell"]);
}

#[test]
fn an_owners_stop_hook_does_not_lose_the_real_answer() {
    let m = machine();
    m.claude_hook("Stop", "test -e ~/nagged && exit 0; touch ~/nagged; echo 'Run the linter' >&2; exit 2");
    m.model.script(
        "work",
        [Step::say("The real answer."), Step::run("ls").saying("Linting."), Step::say("The linter is content.")],
    );

    m.start("work").expect_answer("The real answer.\n\nThe linter is content.");

    assert!(m.model.wait_for_step("work", 1).mentions("Run the linter"));
    m.expect_only(&["work"]);
}

#[test]
fn a_reply_that_ran_into_the_token_limit_is_whole() {
    let m = machine();
    m.model.script("work", [Step::say("The first half,").cut_short(), Step::say("and the second.")]);

    m.start("work").expect_answer("The first half,\nand the second.");
}

#[test]
fn a_turn_that_ends_without_a_word_is_done() {
    let m = machine();
    m.model.script("work", [Step::run("ls"), Step::say(""), Step::say(""), Step::say("")]);
    m.start("work").expect("state", "done");
}

#[test]
fn a_failing_model_api_fails_the_request_and_not_the_session() {
    let m = idle_session();
    for status in [400, 429, 500] {
        let prompt = format!("fail with {status}");
        m.model.script(&prompt, [Step::fail(status, "the model is on fire")]);

        let reply = m.send(&prompt).expect("state", "failed").expect_code(1);

        assert_eq!(reply.json["status"], "needs_human");
        assert_has(reply.text("error"), "the model is on fire");
    }
    m.send("again").expect_answer("echo: again");
}

#[test]
fn a_prompt_that_an_owners_hook_blocks_is_never_done() {
    let m = machine();
    m.claude_hook("UserPromptSubmit", "if grep -q forbidden; then echo 'Not that word' >&2; exit 2; fi");

    let reply = m.start("a forbidden word").expect_code(1);

    assert!(["dropped", "failed"].contains(&reply.text("state")), "{reply}");
    m.expect_only(&[]);
}

#[test]
fn interrupt_ends_the_turn_and_its_command_and_drops_the_queue() {
    let m = machine();
    m.claude_settings(&json!({"permissions": {"allow": ["Bash"]}}));
    m.model.script("work", [Step::run("touch ~/begun; sleep 7002")]);
    m.start_with("work", &["--wait", "0"]).expect_ok();
    m.wait_for_file("begun");
    m.enqueue("left-waiting", "never sent").expect_ok();

    m.on_session("interrupt", &[]).expect_ok();

    m.wait_for(SESSION).expect("state", "interrupted").expect_code(1);
    m.wait_for("left-waiting").expect("state", "dropped").expect_code(1);
    m.wait_until_gone("sleep 7002");
    m.enqueue("left-waiting", "never sent").expect("state", "dropped").expect("replayed", true);
    m.expect_only(&["work"]);
}

#[test]
fn a_retried_interrupt_does_not_end_a_later_turn() {
    let (m, _gate) = busy_session();
    m.on_session("interrupt", &["--request-id", "interrupt-1"]).expect_ok().expect("replayed", false);
    let later = Gate::default();
    m.model.script("later", [Step::say("undisturbed").after(&later)]);
    m.enqueue("later-request", "later").expect_ok();
    m.model.wait_for_prompt("later");

    m.on_session("interrupt", &["--request-id", "interrupt-1"]).expect_ok().expect("replayed", true);

    later.open();
    m.wait_for("later-request").expect_answer("undisturbed");
}
