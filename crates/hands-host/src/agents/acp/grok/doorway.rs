//! The way in to the leader, for our client and the owner's interface.
//!
//! The leader drops a client if it has something to say while it has read half of that client's message, and clients
//! write a message's length and its body apart. So each message is passed on in one piece. A client that is dropped
//! all the same would come back and load the session without our hooks, so ours gets one connection only.

use std::io;
use std::path::{Path, PathBuf};

use hands_core::Result;
use hands_store::files::Lock;
use hands_sys::local::{self, Listener, Stream};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::task::spawn_local;

use crate::agents::bridge::connect_when_listening;

pub struct Doorway {
    pub socket: PathBuf,
    leader: PathBuf,
}

impl Doorway {
    pub fn reserve(leader: &Path) -> Result<Self> {
        let socket = leader.with_extension("c.sock");
        // A client that finds no leader starts one of its own, unless the lock beside its socket is taken.
        std::mem::forget(Lock::try_take(&socket.with_extension("lock"))?);
        Ok(Self { socket, leader: leader.to_owned() })
    }

    /// Serves for as long as the first connection lasts, which is our client's.
    pub async fn serve(self) -> io::Result<()> {
        // A client gives up on a connection that stays silent, so there is none before the leader listens.
        let leader = connect_when_listening(&self.leader).await;
        let mut listener = Listener::bind(&self.socket)?;
        let (ours, _) = listener.accept().await?;
        let interfaces = async {
            loop {
                let (interface, _) = listener.accept().await?;
                spawn_local(carry(interface, local::connect(&self.leader).await?));
            }
        };
        tokio::select! {
            biased;
            () = carry(ours, leader) => Ok(()),
            failure = interfaces => failure,
        }
    }
}

async fn carry(client: Stream, leader: Stream) {
    let (from_client, mut to_client) = tokio::io::split(client);
    let (mut from_leader, to_leader) = tokio::io::split(leader);
    tokio::select! {
        _ = tokio::io::copy(&mut from_leader, &mut to_client) => {}
        _ = pass_whole(BufReader::new(from_client), to_leader) => {}
    }
}

/// A message is its length in four bytes, big-endian, and then its body.
async fn pass_whole(mut from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin) -> io::Result<()> {
    loop {
        let length = from.read_u32().await?;
        let mut message = length.to_be_bytes().to_vec();
        (&mut from).take(length.into()).read_to_end(&mut message).await?;
        to.write_all(&message).await?;
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures_util::FutureExt;
    use tokio::io::duplex;

    use super::*;

    #[tokio::test]
    async fn nothing_of_a_message_is_passed_on_until_all_has_come() {
        let ((mut client, from), (to, mut leader)) = (duplex(64), duplex(64));
        let mut passing = pin!(pass_whole(from, to));
        let mut passed = Vec::new();
        for piece in [&b"\0\0\0\x03"[..], b"on", b"e\0\0", b"\0\x01!"] {
            client.write_all(piece).await.unwrap();
            assert!(passing.as_mut().now_or_never().is_none());
            let mut bytes = Vec::new();
            leader.read_buf(&mut bytes).now_or_never();
            passed.push(bytes);
        }
        assert_eq!(passed, [&b""[..], b"", b"\0\0\0\x03one", b"\0\0\0\x01!"]);
    }
}
