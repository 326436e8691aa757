//! Waiting as a person does: with no deadline, with progress, and answering asks in place.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use hands_core::ask::{Ask, AskKind};
use hands_core::event::Fact;
use hands_core::session::Phase;
use hands_core::verbs::{Answer, Approve, Call, Deny, Read, SendPrompt, Start, Turn, Wait};
use hands_core::wire::Envelope;
use hands_core::{Code, Result, Status};

use crate::client::Client;
use crate::output::tell;
use crate::render::{self, style};

/// Any other call, and one that was given its own wait, is simply made.
pub fn run(client: &Client, call: &Call) -> Envelope {
    let mut call = call.clone();
    match &mut call {
        Call::Start(Start { wait, .. })
        | Call::SendPrompt(SendPrompt { wait, .. })
        | Call::Approve(Approve { wait, .. })
        | Call::Deny(Deny { wait, .. })
        | Call::Answer(Answer { wait, .. })
        | Call::Wait(Wait { timeout: wait, .. })
            if wait.is_none() =>
        {
            *wait = Some(0.0);
            see_through(client, with_spinner("sending", || client.call(&call))).unwrap_or_else(Envelope::from)
        }
        _ => client.call(&call),
    }
}

fn see_through(client: &Client, first: Envelope) -> Result<Envelope> {
    let request_id = first.request_id.clone();
    let Turn { session, state, replayed, editor, .. } = first.clone().into_reply()?;
    if state.is_final() || request_id.is_none() || first.status == Status::NeedsHuman {
        return Ok(first);
    }
    let (id, mut cursor) = (session.session_id, session.cursor);
    tell(&style::dim(&format!("session {}: Ctrl-C leaves it running, and `hands attach {0}` shows it\n", id.short())));
    let session = id.to_string();
    let look = || -> Result<(Status, Turn)> {
        let now = Wait { session: session.clone(), request_id: request_id.clone(), timeout: Some(0.0), after: None };
        let reply = client.call(&now.into());
        Ok((reply.status, Turn { replayed, editor: editor.clone(), ..reply.into_reply()? }))
    };
    let (status, turn) = loop {
        let (status, turn) = look()?;
        if status != Status::Pending {
            break (status, turn);
        }
        if let Some(ask) = turn.session.asks.first() {
            // Left open here, it may have been answered elsewhere while the person thought about it.
            let Some(decision) = decide(client, &session, ask) else { break look()? };
            match client.call(&decision).refusal() {
                Some(stale) if stale.code == Code::StaleAsk => {
                    tell(&style::dim("It was answered elsewhere meanwhile.\n"))
                }
                Some(refusal) => return Err(refusal),
                None => {}
            }
        } else {
            let doing = if turn.session.session_state == Phase::Starting { "starting" } else { "working" };
            let next = Read { session: session.clone(), after: Some(cursor), limit: None, follow: true };
            let page = with_spinner(doing, || client.get(next))?;
            cursor = page.cursor;
            let progress = page
                .events
                .iter()
                .filter(|it| matches!(it.fact, Fact::Text { .. } | Fact::Tool { .. } | Fact::Notice { .. }));
            progress.for_each(|event| tell(&render::event(event)));
        }
    };
    Ok(Envelope::new(status, turn).for_request(request_id))
}

/// `None` leaves the ask open.
fn decide(client: &Client, session: &str, ask: &Ask) -> Option<Call> {
    if !io::stdin().is_terminal() || (ask.kind != AskKind::Question && !client.is_owner()) {
        return None;
    }
    let (session, id, wait) = (session.to_owned(), ask.ask_id.clone(), Some(0.0));
    if ask.kind == AskKind::Question {
        let answer = |question: &hands_core::ask::Question| {
            tell(&render::question(question));
            let typed = read_line("A number or your own words (Enter leaves it open): ").filter(|it| !it.is_empty())?;
            let option = typed.parse::<usize>().ok().and_then(|number| question.options.get(number.checked_sub(1)?));
            Some(option.cloned().unwrap_or(typed))
        };
        return Some(
            Answer { session, ask: id, text: ask.questions.iter().map(answer).collect::<Option<_>>()?, wait }.into(),
        );
    }
    tell(&render::ask(ask));
    loop {
        let typed = read_line("Approve? [y]es, [n]o, `n REASON`, or [l]ater: ")?;
        let (word, reason) =
            typed.split_once(' ').map_or((&*typed, None), |(word, rest)| (word, Some(rest.to_owned())));
        match (word.to_lowercase().as_str(), reason) {
            ("y" | "yes", None) => return Some(Approve { session, ask: id, wait }.into()),
            ("n" | "no", reason) => return Some(Deny { session, ask: id, reason, wait }.into()),
            ("l" | "later", _) => return None,
            _ => {}
        }
    }
}

pub fn read_line(question: &str) -> Option<String> {
    // What was typed before the question could be seen is no answer to it.
    hands_sys::console::discard_input();
    tell(&style::bold(question));
    io::stdin().lines().next()?.ok().map(|line| line.trim().to_owned())
}

/// Shows that we are still waiting, and for how long, until `work` is done.
fn with_spinner<T>(doing: &str, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let (done, is_done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let (began, mut width) = (Instant::now(), 0);
            for frame in "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏".chars().cycle() {
                if is_done.recv_timeout(Duration::from_millis(100)) != Err(RecvTimeoutError::Timeout) {
                    break;
                }
                let line = format!("{frame} {doing} {}s", began.elapsed().as_secs());
                width = line.chars().count();
                let _ = write!(io::stderr(), "\r{line}");
            }
            if width > 0 {
                let _ = write!(io::stderr(), "\r{:width$}\r", "");
            }
        });
        let _done = done;
        work()
    })
}
