//! A connection that never fails in timely's hands, since timely would panic. A failure is noted
//! for the shards.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use socket2::{SockRef, TcpKeepalive};
use timely::communication::allocator::zero_copy::stream::Stream;

use crate::search::Stop;

/// Timely's message header: six big-endian words, of which the fifth is the length. A length of 0
/// says goodbye.
const HEADER: usize = 48;
const LENGTH: usize = 4;
/// A host that is silent for three of these is taken for lost.
const PROBE: Duration = Duration::from_secs(10);

const NOTABLE_SILENCE: Duration = Duration::from_millis(250);

/// Whether all connections of a process still work.
#[derive(Default)]
pub struct Health {
    failure: OnceLock<String>,
    pub sockets: OnceLock<Vec<TcpStream>>,
    /// When each peer was last heard from.
    heard: Mutex<BTreeMap<usize, Instant>>,
}

impl Health {
    /// Also hangs up on every peer without a goodbye, so that they stop too.
    pub fn fail(&self, reason: String) {
        if self.failure.set(reason).is_ok() {
            self.sockets
                .get()
                .into_iter()
                .flatten()
                .for_each(|socket| drop(socket.shutdown(Shutdown::Both)));
        }
    }

    fn hear(&self, peer: usize) {
        self.heard
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(peer, Instant::now());
    }

    /// The peer that has been silent longest. The others fall silent only once they wait for it.
    pub fn quietest(&self) -> Option<(usize, Duration)> {
        let heard = self.heard.lock().unwrap_or_else(PoisonError::into_inner);
        let (&peer, since) = heard.iter().min_by_key(|&(_, since)| since)?;
        Some((peer, since.elapsed()))
    }

    pub fn failure(&self) -> Option<Stop> {
        self.failure.get().cloned().map(Stop::Outage)
    }
}

pub struct Link {
    socket: TcpStream,
    peer: usize,
    health: Arc<Health>,
    /// Timely is handed only whole messages, so that a goodbye can follow a broken one.
    message: Cursor<Vec<u8>>,
    ended: bool,
}

impl Link {
    pub fn new(socket: TcpStream, peer: usize, health: &Arc<Health>) -> io::Result<Self> {
        health.hear(peer);
        socket.set_nodelay(true)?;
        let options = SockRef::from(&socket);
        options.set_tcp_keepalive(&TcpKeepalive::new().with_time(PROBE).with_interval(PROBE))?;
        #[cfg(target_os = "linux")]
        options.set_tcp_user_timeout(Some(PROBE * 3))?;
        Ok(Self {
            socket,
            peer,
            health: Arc::clone(health),
            message: Cursor::default(),
            ended: false,
        })
    }

    fn lose(&self) {
        let mut reason = format!("the connection to process {} was lost", self.peer);
        // This peer may only have given up waiting for another.
        if let Some((quiet, silence)) = self.health.quietest()
            && quiet != self.peer
            && silence > NOTABLE_SILENCE
        {
            reason += &format!(", after process {quiet} had fallen silent");
        }
        self.health.fail(reason);
    }

    fn receive(&mut self) -> io::Result<()> {
        let message = self.message.get_mut();
        message.resize(HEADER, 0);
        self.socket.read_exact(message)?;
        let (words, _) = message.as_chunks();
        let length = u64::from_be_bytes(words[LENGTH]);
        self.ended = length == 0;
        let received = (&self.socket).take(length).read_to_end(message)?;
        if received as u64 == length {
            self.health.hear(self.peer);
            Ok(())
        } else {
            Err(io::ErrorKind::UnexpectedEof.into())
        }
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.ended && self.message.position() == self.message.get_ref().len() as u64 {
            self.message.set_position(0);
            if self.receive().is_err() {
                self.lose();
                self.message = Cursor::new(vec![0; HEADER]);
                self.ended = true;
            }
        }
        self.message.read(buffer)
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.write_all(bytes).unwrap_or_else(|_| self.lose());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Link {
    fn try_clone(&self) -> io::Result<Self> {
        Self::new(self.socket.try_clone()?, self.peer, &self.health)
    }

    /// The socket blocks already, which is all that timely asks for.
    fn set_nonblocking(&self, _: bool) -> io::Result<()> {
        Ok(())
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.socket.shutdown(how).or(Ok(()))
    }
}
