//! One end of a JSON-RPC connection. Replies arrive among the other messages, in the order they were sent.

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::spawn_local;
use tokio::time::sleep;

#[derive(Debug, PartialEq)]
pub enum Message {
    Request { id: Value, method: String, params: Value },
    Notification { method: String, params: Value },
    Reply { id: u64, result: Result<Value, Failure> },
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Failure {
    pub code: i64,
    message: String,
    data: Value,
}

/// The sending half, which never waits.
#[derive(Clone)]
pub struct Peer {
    outgoing: mpsc::UnboundedSender<String>,
    incoming: mpsc::Sender<Result<Message, String>>,
    last_id: Rc<Cell<u64>>,
}

pub struct Inbox {
    messages: mpsc::Receiver<Result<Message, String>>,
}

impl Message {
    /// `None` for anything else that a program prints, such as a banner.
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Envelope {
            id: Value,
            method: Option<String>,
            params: Value,
            result: Value,
            error: Value,
        }
        let Envelope { id, method, params, result, error } = serde_json::from_slice(bytes).ok()?;
        Some(match method {
            Some(method) if id.is_null() => Self::Notification { method, params },
            Some(method) => Self::Request { id, method, params },
            None if error.is_null() => Self::Reply { id: id.as_u64()?, result: Ok(result) },
            None => {
                let failure = Failure::deserialize(&error).unwrap_or_else(|_| error.to_string().into());
                Self::Reply { id: id.as_u64()?, result: Err(failure) }
            }
        })
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { message, ..Self::default() }
    }
}

impl From<Failure> for String {
    fn from(failure: Failure) -> Self {
        failure.to_string()
    }
}

impl fmt::Display for Failure {
    /// The message is often just "Internal error", with the cause in the data.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match [&self.data, &self.data["message"], &self.data["details"]].into_iter().find_map(Value::as_str) {
            Some(cause) => write!(f, "{}: {cause}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl Peer {
    /// Also returns what the transport must send.
    pub(super) fn new() -> (Self, Inbox, mpsc::UnboundedReceiver<String>) {
        let (outgoing, unsent) = mpsc::unbounded_channel();
        // Short, so that an agent that replays a long history cannot fill our memory.
        let (incoming, messages) = mpsc::channel(4);
        (Self { outgoing, incoming, last_id: Rc::default() }, Inbox { messages }, unsent)
    }

    /// Returns the id that its reply will have.
    pub fn request(&self, method: &str, params: Value) -> u64 {
        self.last_id.update(|id| id + 1);
        self.send(json!({ "id": self.last_id.get(), "method": method }), "params", params);
        self.last_id.get()
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(json!({ "method": method }), "params", params);
    }

    pub fn reply(&self, id: &Value, result: Value) {
        self.send(json!({ "id": id }), "result", result);
    }

    /// Turns a request down, so that the agent does not wait for it.
    pub fn refuse(&self, id: &Value) {
        self.send(json!({ "id": id }), "error", json!({ "code": -32601, "message": "Method not found" }));
    }

    /// Makes a request and waits for its reply. It is for setting up: what arrives meanwhile, such as a
    /// replayed history, is dropped.
    pub async fn call<T: DeserializeOwned>(
        &self,
        inbox: &mut Inbox,
        method: &str,
        params: Value,
    ) -> Result<T, Failure> {
        let wanted = self.request(method, params);
        loop {
            match inbox.next().await? {
                Message::Reply { id, result } if id == wanted => {
                    let unreadable = |error| format!("its reply to {method} is not understood: {error}").into();
                    return serde_json::from_value(result?).map_err(unreadable);
                }
                Message::Request { id, .. } => self.refuse(&id),
                _ => {}
            }
        }
    }

    /// Adds a message to the inbox, or the reason why no more will come.
    pub async fn deliver(&self, message: Result<Message, String>) {
        let _ = self.incoming.send(message).await;
    }

    /// Adds a notification of our own to the inbox, after a while.
    pub fn remind(&self, after: Duration, method: &str, params: Value) {
        let (peer, reminder) = (self.clone(), Message::Notification { method: method.to_owned(), params });
        spawn_local(async move {
            sleep(after).await;
            peer.deliver(Ok(reminder)).await;
        });
    }

    fn send(&self, mut message: Value, key: &str, body: Value) {
        (message["jsonrpc"], message[key]) = ("2.0".into(), body);
        // A broken connection is reported through the inbox.
        let _ = self.outgoing.send(message.to_string());
    }
}

impl Inbox {
    pub async fn next(&mut self) -> Result<Message, String> {
        self.messages.recv().await.unwrap_or_else(|| Err(super::wire::CLOSED.to_owned()))
    }
}
