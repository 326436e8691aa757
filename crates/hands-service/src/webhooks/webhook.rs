//! Where one recipient's wake-ups go, checked when the owner sets it.

use axum::http::{HeaderName, HeaderValue, Uri};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hands_core::caller::OWNER;
use hands_core::time::Time;
use hands_core::verbs::WebhookOptions;
use hands_core::wake::{Format, Occasion, WakeUp};
use hands_core::{Code, Refusal, Result};
use hands_store::secret;
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Headers that would break a delivery or its signature.
const OUR_HEADERS: [&str; 7] = [
    "webhook-id",
    "webhook-timestamp",
    "webhook-signature",
    "host",
    "content-length",
    "transfer-encoding",
    "connection",
];

/// The URL, the headers and the key are secrets, so it has no `Debug`, and refusals do not quote them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Webhook {
    pub recipient: String,
    pub url: String,
    pub origin: String,
    pub headers: Vec<(String, String)>,
    pub format: Format,
    /// Empty means all.
    pub events: Vec<Occasion>,
    key: [u8; 32],
    /// What happened before this is no news.
    since: Time,
}

impl Webhook {
    /// With a new signing key.
    pub fn new(recipient: &str, url: &str, options: &WebhookOptions) -> Result<Self> {
        Ok(Self {
            recipient: recipient.to_owned(),
            url: url.to_owned(),
            origin: origin(url).ok_or_else(|| {
                Code::BadParams.refuse("the webhook is not an http or https URL", "Give one like https://host/path.")
            })?,
            headers: options.headers.iter().map(|line| header(line)).collect::<Result<_>>()?,
            format: options.format.unwrap_or(Format::Json),
            events: options.events.clone(),
            key: Sha256::digest(secret::token()?).into(),
            since: Time::now(),
        })
    }

    /// As Standard Webhooks libraries take it.
    pub fn secret(&self) -> String {
        format!("whsec_{}", STANDARD.encode(self.key))
    }

    pub fn signature(&self, id: &str, timestamp: i64, body: &str) -> Result<String> {
        let mac = Hmac::<Sha256>::new_from_slice(&self.key).map_err(Refusal::internal)?;
        let tag = mac.chain_update(format!("{id}.{timestamp}.{body}")).finalize();
        Ok(format!("v1,{}", STANDARD.encode(tag.into_bytes())))
    }

    pub fn hears_of(&self, caller: &str) -> bool {
        self.recipient == OWNER || self.recipient == caller
    }

    pub fn wants(&self, wake_up: &WakeUp) -> bool {
        wake_up.at >= self.since && (self.events.is_empty() || self.events.contains(&wake_up.occasion))
    }
}

fn origin(url: &str) -> Option<String> {
    let url: Uri = url.parse().ok()?;
    let scheme = url.scheme_str().filter(|scheme| ["http", "https"].contains(scheme))?;
    let (host, place) = (url.host()?, url.authority()?.as_str().rsplit('@').next()?);
    // A port that is no number would be passed over for the default one.
    (!host.is_empty() && (place == host || url.port().is_some())).then(|| format!("{scheme}://{place}"))
}

fn header(line: &str) -> Result<(String, String)> {
    let parse = || {
        let (name, value) = line.split_once(':')?;
        let (name, value) = (HeaderName::try_from(name).ok()?, HeaderValue::try_from(value.trim()).ok()?);
        Some((name.as_str().to_owned(), value.to_str().ok()?.to_owned()))
    };
    match parse() {
        Some((name, _)) if OUR_HEADERS.contains(&name.as_str()) => {
            Err(Code::BadParams.refuse(format!("each delivery sets its own `{name}` header"), "Leave it out."))
        }
        Some(header) => Ok(header),
        None => {
            Err(Code::BadParams.refuse("a header is malformed", "Write it as `Name: value`, on one line of ASCII."))
        }
    }
}
