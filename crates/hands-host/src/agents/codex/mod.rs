//! Codex: a private app-server, which its terminal interface joins. The shared one would hold all the
//! owner's threads.

mod asks;
mod policy;
mod protocol;
mod stopping;
mod turns;

use std::time::Duration;

use hands_core::Result;
use hands_core::mode::Mode;
use hands_store::files;
use hands_sys::local::HAS_UNIX_SOCKETS;
use serde_json::{Value, json};
use tokio::task::spawn_local;
use tokio::time::sleep;

use self::policy::Fenced;
use self::protocol::{AccountReply, ConfigReply, Initialized, ThreadReply};
use self::turns::Turns;
use super::bridge::{self, Backend, Inbox, Interface, Link, Peer};
use crate::driver::{Context, Driver};

/// We read none of these. Most would repeat, in pieces, what a whole item says.
const UNWANTED: [&str; 9] = [
    "account/rateLimits/updated",
    "item/agentMessage/delta",
    "item/commandExecution/outputDelta",
    "item/plan/delta",
    "item/reasoning/summaryTextDelta",
    "item/reasoning/textDelta",
    "thread/readState/changed",
    "thread/status/changed",
    "turn/diff/updated",
];

/// Lets a waiting prompt go first, which would otherwise queue behind the naming.
const NAMING_DELAY: Duration = Duration::from_millis(10);

const FENCED_ASK: &str =
    "An approval would take Codex out of its fence, so in `ask` mode it only reads; `edits` lets it write.";

pub fn launch(context: Context) -> Result<Driver> {
    let fence = context.spec.session.fence.then(|| policy::fence(&context)).transpose()?;
    let notes = (fence.is_some() && context.mode() == Mode::Ask).then(|| FENCED_ASK.to_owned()).into_iter().collect();
    let mut command = context.command();
    command.arg("app-server");
    let orders = if HAS_UNIX_SOCKETS {
        let socket = context.home.agent_socket(context.spec.session.id);
        files::remove(&socket)?;
        let address = format!("unix://{}", socket.display());
        command.args(["--listen", &address]);
        let backend = Backend::listening(&context, command)?;
        bridge::drive(context, backend, async move |context| {
            let (peer, inbox) = bridge::over_websocket(bridge::connect_when_listening(&socket).await).await?;
            let link = open(context, fence, peer, inbox).await?;
            let args = ["resume", &link.agent_session, "--remote", &address].map(str::to_owned).into();
            Ok(Link { interface: Some(Interface { args, ..Interface::default() }), ..link })
        })
    } else {
        let (backend, peer, inbox) = Backend::piped(&context, command)?;
        bridge::drive(context, backend, async move |context| open(context, fence, peer, inbox).await)
    };
    Ok(Driver { orders, check_prompt: Box::new(|_| Ok(())), has_terminal: HAS_UNIX_SOCKETS, notes, start_only: None })
}

async fn open(context: &Context, fence: Option<Fenced>, peer: Peer, mut inbox: Inbox) -> Result<Link<Turns>, String> {
    // Permission profiles, and ending a turn's commands, are in the experimental part of the protocol.
    let capabilities = json!({ "experimentalApi": true, "optOutNotificationMethods": UNWANTED });
    let hello = json!({ "clientInfo": bridge::client_info(), "capabilities": capabilities });
    let Initialized { codex_home } = peer.call(&mut inbox, "initialize", hello).await?;
    peer.notify("initialized", Value::Null);

    let AccountReply { account, requires_openai_auth } = peer.call(&mut inbox, "account/read", json!({})).await?;
    if requires_openai_auth && account.is_none() {
        return Err("it is not signed in. Run `codex login`.".to_owned());
    }
    let ConfigReply { config } = peer.call(&mut inbox, "config/read", json!({})).await?;
    // A thread keeps the policy that it last had, so a resume states all of it again.
    let mut params = policy::for_thread(context, fence.as_ref(), &config, &codex_home);
    let stored = context.before.agent_session.as_ref().filter(|_| context.before.has_history);
    let ThreadReply { thread } = if let Some(id) = stored {
        (params["threadId"], params["excludeTurns"]) = (id.as_str().into(), true.into());
        peer.call(&mut inbox, "thread/resume", params).await?
    } else {
        peer.call(&mut inbox, "thread/start", params).await?
    };
    if stored.is_none() {
        spawn_local(name_thread(peer.clone(), json!({ "threadId": thread.id, "name": context.spec.session.label })));
    }
    let translator = Turns::new(context, peer, thread.id.clone(), fence.map(|it| it.scratch));
    Ok(Link { inbox, translator, agent_session: thread.id, interface: None })
}

async fn name_thread(peer: Peer, params: Value) {
    sleep(NAMING_DELAY).await;
    peer.request("thread/name/set", params);
}
