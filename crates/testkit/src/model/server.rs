//! The model's HTTP server.

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::sync::oneshot;

use super::chat::{self, Chat};
use super::contents::Contents;
use super::messages::Messages;
use super::responses::Responses;
use super::wire::{Request, Wire};
use super::{Call, Gate, Shared, Step};

static SERIAL: AtomicU64 = AtomicU64::new(1);

/// Serves on a free loopback port, on a thread of its own, until `stopped` resolves.
pub fn spawn(shared: Arc<Shared>, stopped: oneshot::Receiver<()>) -> SocketAddr {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("listen on loopback");
    listener.set_nonblocking(true).expect("make the listener non-blocking");
    let address = listener.local_addr().expect("a bound listener has an address");
    let routes = Router::new()
        .route("/v1/messages", post(answer::<Messages>))
        .route("/v1/responses", post(answer::<Responses>))
        .route("/v1/chat/completions", post(answer::<Chat>))
        .route("/v1beta/models/{model_and_method}", post(answer::<Contents>))
        .layer(DefaultBodyLimit::disable())
        .with_state(shared);

    std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.expect("start a runtime").block_on(async {
            let listener = tokio::net::TcpListener::from_std(listener).expect("adopt the listener");
            // Nagle's algorithm would add 40 ms to the replies that benchmarks time.
            let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
            tokio::spawn(axum::serve(listener, routes).into_future());
            let _ = stopped.await;
        });
    });
    address
}

async fn answer<W: Wire>(State(shared): State<Arc<Shared>>, uri: Uri, headers: HeaderMap, raw: Bytes) -> Response {
    let Ok(body) = serde_json::from_slice(&raw) else {
        return failure(400, "the request is not JSON");
    };
    let request = Request { uri, headers, body, serial: SERIAL.fetch_add(1, Ordering::Relaxed) };
    let step = next_step::<W>(&shared, &request, raw);

    if let Some(gate) = &step.gate {
        gate.opened().await;
    }
    if let Some((status, message)) = &step.failure {
        return failure(*status, message);
    }
    let events = W::reply(&request, &step);
    let body = match step.ticking_until {
        Some(gate) => tick(gate, request, events),
        None if step.byte_by_byte => trickle(events),
        None => Body::from(events),
    };
    ([(header::CONTENT_TYPE, "text/event-stream")], body).into_response()
}

/// Records the call, unless it is a side call, and chooses the reply to it.
fn next_step<W: Wire>(shared: &Shared, request: &Request, raw: Bytes) -> Step {
    if W::is_side_call(request) {
        return Step::say("Scripted session");
    }
    let Some(call) = Call::new(W::conversation(request), W::model(request), raw) else {
        return Step::fail(400, "the scripted model found no prompt in the request");
    };
    let step = shared.scripts.get().step_for(&call);
    shared.calls.update(|calls| calls.push(call));
    step
}

/// Every agent finds the message in this shape.
fn failure(status: u16, message: &str) -> Response {
    let error = json!({"type": "invalid_request_error", "message": message});
    let status = StatusCode::from_u16(status).expect("a scripted HTTP status");
    (status, Json(json!({"type": "error", "error": error}))).into_response()
}

fn trickle(events: String) -> Body {
    Body::from_stream(stream::iter(events.into_bytes()).then(|byte| async move {
        // Yielding makes the server flush what it has.
        tokio::task::yield_now().await;
        Ok::<_, Infallible>(vec![byte])
    }))
}

fn tick(gate: Gate, request: Request, last_events: String) -> Body {
    let ticks = stream::iter(0..).then(move |count| {
        let event = chat::opening_text(&request, &format!("tick{count} "));
        async move {
            tokio::time::sleep(Duration::from_millis(2)).await;
            event
        }
    });
    let events = ticks.take_until(async move { gate.opened().await }).chain(stream::iter([last_events]));
    Body::from_stream(events.map(Ok::<_, Infallible>))
}
