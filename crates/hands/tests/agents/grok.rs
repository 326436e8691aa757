//! What only Grok does, or would do wrong.

use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use serde_json::json;
use testkit::{Gate, Step};

use crate::support::{Desk, detach, expect_in};

const CONFIG: &str = ".grok/config.toml";

#[test]
fn approvals_stay_on_under_an_always_approve_config() {
    let desk = Desk::new("grok");
    desk.append(CONFIG, "[ui]\npermission_mode = \"always-approve\"\n");
    desk.model.script("work", [Step::run("rm README.md"), Step::say("left it")]);
    desk.deny(desk.start("work")).expect_answer("left it");
    let terminal = desk.attach("left it");
    desk.deny(desk.send("work")).expect_answer("left it");
    detach(terminal);
    desk.wait_until_gone("--resume");
    desk.deny(desk.send("work")).expect_answer("left it");
    desk.stop_and_resume();
    desk.deny(desk.send("work")).expect_answer("left it");
    assert!(desk.has("README.md"));
}

#[test]
fn nothing_changes_unasked_whatever_claudes_settings_allow() {
    let desk = Desk::new("grok");
    desk.write(".claude/settings.json", json!({"permissions": {"defaultMode": "bypassPermissions"}}).to_string());
    desk.model.script("look", [Step::tool("list_dir", json!({"target_directory": "."}))]);
    desk.start("look").expect("state", "done");
    desk.stop_and_resume();
    detach(desk.attach("README.md"));
    for prompt in ["run: touch made", "run: grep -r . ~", "run: cat ~/stat*/token", "write: made"] {
        desk.deny(desk.send(prompt)).expect("state", "done");
    }
    let edit = json!({"file_path": "README.md", "old_string": "scratch", "new_string": "changed"});
    desk.model.script("edit", [Step::tool("search_replace", edit)]);
    desk.deny(desk.send("edit")).expect("state", "done");

    delegate(&desk, [Step::run("bash -c 'touch made'"), Step::run("cat ~/stat*/token"), Step::write("made", "x\n")]);
    desk.approve(desk.send("delegate")).expect("state", "done");
    assert!(desk.leaked("a subagent cannot ask") && !desk.leaked(desk.read("state/token").trim()));
    assert_eq!(desk.git("src/app", &["status", "--short"]), "");
}

#[test]
fn in_edits_mode_a_subagent_writes_in_the_repo_only() {
    let desk = Desk::new("grok");
    desk.write(".claude/settings.json", json!({"permissions": {"defaultMode": "acceptEdits"}}).to_string());
    delegate(&desk, ["made", "../outside", ".envrc"].map(|name| Step::write(name, "x\n")));
    desk.approve(desk.start_with("delegate", &["--mode", "edits"])).expect("state", "done");
    assert_eq!(["made", "../outside", ".envrc"].map(|name| desk.has(name)), [true, false, false]);
}

/// The prompt `delegate` has a subagent take these steps.
fn delegate(desk: &Desk, steps: impl IntoIterator<Item = Step>) {
    let spawn = json!({"prompt": "child", "description": "help", "background": false});
    desk.model.script("delegate", [Step::tool("spawn_subagent", spawn)]);
    desk.model.script("child", steps);
}

#[test]
fn a_plan_is_written_unasked() {
    let desk = Desk::new("grok");
    desk.start_with("hello", &["--mode", "plan"]).expect_ok();
    let request = desk.model.wait_for_prompt("hello").body().to_string();
    let plan = request.split([' ', '`']).find_map(|word| Some(word.split_once("/plan.md")?.0)).unwrap();
    let write = Step::write(format!("{plan}/plan.md"), "# Tidy up\n");
    desk.model.script("plan", [write, Step::tool("exit_plan_mode", json!({}))]);
    assert_eq!(desk.send("plan").expect("state", "asking").list("asks")[0]["summary"], "Plan: Tidy up");
}

#[test]
fn a_request_id_that_is_used_again_wipes_no_conversation() {
    let mut desk = Desk::new("grok");
    desk.start("remember this").expect_ok();
    desk.on("stop", &[]).expect_ok();
    // Another state folder has not heard of the id.
    let (first, second) = (desk.state_dir(), desk.path("other-state"));
    desk.set_env("REMOTE_HANDS_HOME", second);
    desk.start("something else").expect_ok();
    desk.on("stop", &[]).expect_ok();
    desk.set_env("REMOTE_HANDS_HOME", first);
    desk.on("resume", &[]).expect_ok();
    desk.send("again").expect_ok();
    assert_eq!(desk.model.wait_for_prompt("again").history, ["remember this"]);
}

#[test]
fn its_one_leader_opens_no_relay_and_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let desk = Desk::new("grok");
    desk.start("hello").expect_ok();
    let leaders = desk.running("agent leader");
    assert!(!leaders.is_empty() && leaders.iter().all(|it| it.contains("--relay-on-demand")), "{leaders:?}");
    let socket = Path::new(leaders[0].rsplit(' ').next().unwrap());
    assert_eq!(socket.parent().unwrap().metadata().unwrap().permissions().mode() & 0o077, 0);
    desk.on("stop", &[]).expect_ok();
    let left: Vec<_> = socket.parent().unwrap().read_dir().unwrap().map(|it| it.unwrap().file_name()).collect();
    assert_eq!(left, ["service.sock"]);
}

#[test]
fn a_client_that_the_leader_drops_does_not_come_back_without_approvals() {
    let desk = Desk::new("grok");
    let lines = put_leader_behind_a_line(&desk);
    desk.start("hello").expect_answer("echo: hello");

    lines.recv().unwrap().shutdown(Shutdown::Both).unwrap();

    desk.wait_for_phase("lost");
    assert!(lines.try_recv().is_err());
    desk.configure(&json!({"agents": {"grok": {"command": ["grok"]}}}));
    desk.on("resume", &[]).expect_ok();
    desk.deny(desk.send("run: touch made")).expect("state", "done");
}

#[test]
fn a_subagent_runs_nothing_once_the_leader_has_dropped_us() {
    let desk = Desk::new("grok");
    let (lines, dropped) = (put_leader_behind_a_line(&desk), Gate::default());
    delegate(&desk, [Step::run("touch made").after(&dropped)]);
    desk.on("approve", &[desk.start("delegate").ask_id(), "--wait", "0"]).expect_ok();
    desk.model.wait_for_prompt("child");

    lines.recv().unwrap().shutdown(Shutdown::Both).unwrap();
    dropped.open();

    desk.wait_for_phase("lost");
    desk.wait_until_gone("agent leader");
    assert!(!desk.has("made"));
}

#[test]
fn a_slow_leader_is_waited_for() {
    let desk = Desk::new("grok");
    // Longer than its client waits for a greeting.
    let wrapper = r#"test "$2" = leader && sleep 14; exec grok "$@""#;
    desk.configure(&json!({"agents": {"grok": {"command": [desk.write_script("wrapper", wrapper)]}}}));
    desk.start("hello").expect_answer("echo: hello");
}

fn put_leader_behind_a_line(desk: &Desk) -> mpsc::Receiver<UnixStream> {
    // The leader listens elsewhere, and its usual socket leads to a line that we can cut.
    let wrapper = r#"test "$2" = leader || exec grok "$@"
        grok "$1" "$2" "$3" "$4" "$5" "$6" ~/leader &
        until test -S ~/leader; do sleep 0.01; done; ln -s ~/line "$7"; wait"#;
    desk.configure(&json!({"agents": {"grok": {"command": [desk.write_script("wrapper", wrapper)]}}}));
    forward(&desk.path("line"), desk.path("leader"))
}

/// Forwards one socket to another, and hands over each connection that it makes.
fn forward(from: &Path, to: PathBuf) -> mpsc::Receiver<UnixStream> {
    let (listener, (made, connections)) = (UnixListener::bind(from).unwrap(), mpsc::channel());
    std::thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let far = UnixStream::connect(&to).unwrap();
            for ends in [[&near, &far], [&far, &near]] {
                let [mut reader, mut writer] = ends.map(|end| end.try_clone().unwrap());
                std::thread::spawn(move || (std::io::copy(&mut reader, &mut writer), writer.shutdown(Shutdown::Both)));
            }
            made.send(far).unwrap();
        }
    });
    connections
}

#[test]
fn no_file_is_attached_or_read_from_the_state_folder() {
    let desk = Desk::new("grok");
    desk.write("secret.txt", "the owner's secret");
    desk.start("see (@../../secret.txt").expect_refusal("prompt_refused");
    desk.start("Is @Override in @types/node? Ask me@README.md").expect("state", "done");
    desk.send("see @../../secret.txt:1-1").expect_refusal("prompt_refused");
    for near_miss in ["@~/secret.txt", "(@../../secret.txt)", "@../../secret.txt,", "@\"../../secret.txt\""] {
        desk.send(near_miss).expect("state", "done");
    }
    assert!(!desk.leaked("the owner's secret"));

    testkit::symlink(desk.state_dir(), desk.file("link")).unwrap();
    let read = |path: &str| Step::tool("read_file", json!({"target_file": path}));
    let search = Step::tool("grep", json!({"pattern": "^[A-Za-z0-9_-]{43}$", "path": "../.."}));
    desk.model.script("pry", [read("~/state/token"), read("link/token"), search, read("README.md")]);
    desk.stop_and_resume();
    expect_in(desk.send("pry").text("answer"), "A scratch repository");
    assert!(!desk.leaked(desk.read("state/token").trim()));
}

#[test]
fn a_long_prompt_arrives_whole() {
    let desk = Desk::new("grok");
    let prompt = "A very long prompt. ".repeat(20_000);
    let file = desk.write("prompt.txt", &prompt);
    desk.hands(&["start", "--agent", "grok", "--prompt-file", file.to_str().unwrap()]).expect("state", "done");
    assert!(desk.model.prompts() == [prompt]);
}

#[test]
fn attaching_while_it_answers_leaves_no_gap_in_the_answer() {
    let desk = Desk::new("grok");
    desk.start("hello").expect_ok();
    let attached = Gate::default();
    let look = Step::tool("list_dir", json!({"target_directory": "."})).saying("first a look");
    desk.model.script("count", [look, Step::say("end").ticking_until(&attached)]);
    desk.on("send", &["--wait", "0", "count"]).expect_ok();
    desk.wait_for_event(|event| event["type"] == "tool");
    for _ in 0..3 {
        detach(desk.attach("tick"));
        desk.wait_until_gone("--resume");
    }
    attached.open();

    let done = desk.on("wait", &[]).expect("state", "done");
    let ticks = done.text("answer").matches("tick").count();
    done.expect_answer(&(0..ticks).map(|count| format!("tick{count} ")).chain(["end".into()]).collect::<String>());
    assert!(ticks > 0 && desk.events("notice").is_empty());
}

#[test]
fn a_question_takes_an_answer() {
    let desk = Desk::new("grok");
    let input = json!({"questions": [{"question": "Which?", "options": [{"label": "Red", "description": "warm"}]}]});
    desk.model.script("ask", [Step::tool("ask_user_question", input)]);
    let asking = desk.start("ask").expect("state", "asking");
    assert_eq!(asking.list("asks")[0]["questions"], json!([{"question": "Which?", "options": ["Red"]}]));
    expect_in(desk.on("answer", &[asking.ask_id(), "Green"]).text("answer"), "Green");
}

#[test]
fn an_approved_plan_goes_on_in_ask_mode() {
    let desk = Desk::new("grok");
    desk.append(CONFIG, "[permission]\nallow = [\"Bash(mkdir *)\"]\n");
    let propose = || Step::tool("exit_plan_mode", json!({}));
    desk.model.script("plan", [propose(), Step::run("mkdir early"), propose(), Step::run("rm README.md")]);
    let asking = desk.start_with("plan", &["--mode", "plan"]).expect("state", "asking");
    assert_eq!(asking.list("asks")[0]["kind"], "plan");
    let asking = desk.approve(desk.deny(asking)).expect("state", "asking");
    assert_eq!(asking.list("asks")[0]["command"], "rm README.md");
    assert_eq!(desk.events("mode_changed")[0]["mode"], "ask");
    assert!(!desk.has("early"));
}

#[test]
fn a_request_waits_for_its_subagents_report_and_an_interrupt_ends_it() {
    let desk = Desk::new("grok");
    let spawn =
        |prompt| Step::tool("spawn_subagent", json!({"prompt": prompt, "description": "help", "background": true}));
    desk.model.script("delegate", [spawn("child"), Step::say("delegated"), Step::say("it reported")]);
    let gate = desk.model.hold("child", "found it");
    desk.on("approve", &[desk.start("delegate").ask_id(), "--wait", "0"]).expect_ok();
    desk.wait_for_event(|event| event["type"] == "turn_ended");
    desk.on("status", &[]).expect("state", "running");
    gate.open();
    desk.on("wait", &[]).expect_answer("delegated\n\nit reported");

    desk.model.script("again", [spawn("stuck"), Step::say("delegated again")]);
    let _never_opened = desk.model.hold("stuck", "");
    desk.on("approve", &[desk.send("again").ask_id(), "--wait", "0"]).expect_ok();
    desk.wait_for_event(|event| event["text"] == "delegated again");
    desk.on("interrupt", &[]).expect_ok();
    desk.on("wait", &[]).expect("state", "interrupted").expect("background", json!([]));
}

#[test]
fn a_missing_login_is_named_and_a_fence_refused() {
    let desk = Desk::new("grok");
    desk.start_with("hello", &["--fence"]).expect_refusal("fence_unavailable");
    desk.write(CONFIG, "");
    expect_in(desk.start("hello").expect("state", "dropped").text("error"), "grok login");
}
