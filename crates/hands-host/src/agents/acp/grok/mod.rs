//! Grok: a private leader process, which our client and its terminal interface both join.

mod asks;
mod doorway;
mod guard;
mod plugin;
mod record;
mod reports;

use std::path::Path;

use hands_core::Result;
use hands_core::mode::Mode;
use hands_store::files;
use hands_sys::local::HAS_UNIX_SOCKETS;
use serde_json::json;
use tokio::task::spawn_local;

use self::doorway::Doorway;
use self::reports::Grok;
use super::Acp;
use super::opening::Opening;
use crate::agents::bridge::{self, Backend, Inbox, Interface, Link, Peer};
use crate::agents::places::Places;
use crate::driver::{Context, Driver};

pub fn launch(context: Context) -> Result<Driver> {
    super::refuse_fence(&context, "Grok's sandbox leaves ~/.grok and the temporary folders open")?;
    let places = Places::of(&context);
    let mut command = context.command();
    let orders = if HAS_UNIX_SOCKETS {
        let socket = context.home.agent_socket(context.spec.session.id);
        files::remove(&socket)?;
        // Without `--relay-on-demand`, grok.com could drive the leader.
        command.args(["agent", "leader", "--no-exit-on-disconnect", "--relay-on-demand", "--no-auto-update"]);
        command.arg("--leader-socket").arg(&socket);
        let leader = Backend::listening(&context, command)?;
        bridge::drive(context, leader, async move |context| join(context, &socket).await)
    } else {
        command.args(["agent", "--no-leader", "stdio"]);
        let (backend, peer, inbox) = Backend::piped(&context, command)?;
        bridge::drive(context, backend, async move |context| open(context, peer, inbox).await)
    };
    let check_prompt = Box::new(move |prompt: &_| guard::refuse_mentions(prompt, &places));
    Ok(Driver { orders, check_prompt, has_terminal: HAS_UNIX_SOCKETS, notes: Vec::new(), start_only: None })
}

async fn join(context: &Context, leader: &Path) -> Result<Link<Acp<Grok>>, String> {
    let doorway = Doorway::reserve(leader).map_err(|refusal| refusal.error)?;
    let socket = doorway.socket.to_string_lossy().into_owned();
    let mut command = context.command();
    command.args(["agent", "--leader", "--leader-socket", &socket, "stdio"]);
    let (_client, peer, inbox) = Backend::piped(context, command).map_err(|refusal| refusal.error)?;
    let ours = peer.clone();
    spawn_local(async move {
        let cause = doorway.serve().await.err().map(|error| format!(": {error}")).unwrap_or_default();
        ours.deliver(Err(format!("its connection to its leader ended{cause}"))).await;
    });
    let link = open(context, peer, inbox).await?;
    // The interface would otherwise put the session in the owner's default mode, which may be always-approve.
    let mode = if context.mode() == Mode::Auto { "auto" } else { "default" };
    let args = ["--leader", "--leader-socket", &socket, "--resume", &link.agent_session, "--permission-mode", mode];
    let interface = Some(Interface { args: args.map(str::to_owned).into(), ..Interface::default() });
    Ok(Link { interface, ..link })
}

async fn open(context: &Context, peer: Peer, inbox: Inbox) -> Result<Link<Acp<Grok>>, String> {
    let meta = json!({
        "yoloMode": false,
        "autoMode": context.mode() == Mode::Auto,
        "x.ai/hooks": { "PreToolUse": [{ "hookCallbackIds": ["hands"] }] },
        "pluginDirs": Vec::from_iter(plugin::install(context).map_err(|refusal| refusal.error)?),
    });
    let mut opening = Opening::new(context, peer, inbox, meta, "Run `grok login`.").await?;
    // Until then, Grok lists a session's plugin but runs none of its hooks.
    let reload = opening.call("_x.ai/hooks/action", json!({ "action": { "type": "reload" } })).await;
    reload.map_err(|failure| format!("it cannot load the hook that makes it ask: {failure}"))?;
    opening.choose_model(context).await?;
    if context.mode() == Mode::Plan {
        opening.choose_mode("plan").await?;
    }
    Ok(opening.link(context, Grok::new(Places::of(context)), None))
}
