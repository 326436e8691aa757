//! `web`

use axum::http::uri::Authority;
use hands_core::text::abridge;
use hands_core::verbs::{PageAccess, Web};
use hands_core::{Code, Result, config};
use hands_store::settings;

use crate::dispatch::Context;
use crate::http::page::{LINK_LIFE, SignIns};

pub fn run(Context { service, .. }: &Context, params: &Web) -> Result<PageAccess> {
    let sign_ins = SignIns::of(&service.home);
    let (mut url, mut tunnel_urls) = (None, Vec::new());
    if let Some(id) = &params.revoke {
        revoke(&sign_ins, id)?;
    } else if !params.list {
        let port = service.port().map_err(|cause| {
            Code::ServiceDown.refuse(cause, "Free that port, or set REMOTE_HANDS_PORT and run `hands restart`.")
        })?;
        // The code is in the fragment, which reaches no proxy's log and no chat program's link preview.
        let link = |origin: String| sign_ins.invite().map(|code| format!("{origin}/#/sign-in/{code}"));
        for host in settings::load(&service.home)?.web_hosts {
            if host.parse::<Authority>().is_err() || host.contains(['@', '*']) {
                return Err(config::broken(format!("web_hosts: {host:?} is not a host name such as box.example.net")));
            }
            tunnel_urls.push(link(format!("https://{host}"))?);
        }
        url = Some(link(format!("http://127.0.0.1:{port}"))?);
    }
    Ok(PageAccess { url, tunnel_urls, link_minutes: LINK_LIFE.as_secs() / 60, sign_ins: sign_ins.list()? })
}

fn revoke(sign_ins: &SignIns, id: &str) -> Result<()> {
    if id != "all" && !sign_ins.list()?.iter().any(|sign_in| sign_in.id == id) {
        let cause = format!("no browser is signed in as {:?}", abridge(id, 40));
        return Err(Code::BadParams.refuse(cause, "Give an id from `hands web --list`, or `all`."));
    }
    sign_ins.revoke(|sign_in| id == "all" || sign_in.id == id)
}
