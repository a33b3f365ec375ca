//! The host file, and the greeting by which processes make sure that they run the same search.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use crate::search::Stop;
use crate::search::budget::Budget;

const MAGIC: u64 = u64::from_le_bytes(*b"uml2chk1");
/// How long the other processes have to start.
const PATIENCE: Duration = Duration::from_secs(120);
const REPLY_TIME: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(10);

/// The address of each process of a search, and which of them this one is.
#[derive(Clone, Debug)]
pub struct Hosts {
    addresses: Vec<String>,
    process: usize,
}

pub enum Unconnected {
    /// The search must not start, for a reason that the user can mend.
    Refused(String),
    Stopped(Stop),
}

#[derive(Clone, Copy)]
struct Greeting {
    fingerprint: u64,
    processes: u64,
    process: u64,
    threads: u64,
}

impl Greeting {
    fn send(self, mut socket: &TcpStream) -> io::Result<()> {
        let words = [
            MAGIC,
            self.fingerprint,
            self.processes,
            self.process,
            self.threads,
        ];
        socket.write_all(words.map(u64::to_le_bytes).as_flattened())
    }

    fn receive(mut socket: &TcpStream, patience: Duration) -> io::Result<Self> {
        let mut bytes = [[0; 8]; 5];
        socket.set_nonblocking(false)?;
        socket.set_read_timeout(Some(patience))?;
        socket.read_exact(bytes.as_flattened_mut())?;
        socket.set_read_timeout(None)?;
        match bytes.map(u64::from_le_bytes) {
            [MAGIC, fingerprint, processes, process, threads] => Ok(Self {
                fingerprint,
                processes,
                process,
                threads,
            }),
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }
}

impl Hosts {
    /// Reads one `host:port` a line. Blank lines, and whatever follows a `#`, are skipped.
    pub fn parse(text: &str, process: usize) -> Result<Self, String> {
        let mut addresses: Vec<String> = Vec::new();
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let address = line.split('#').next().unwrap_or_default().trim();
            if address.is_empty() {
                continue;
            }
            let is_valid = |(host, port): (&str, &str)| {
                !host.is_empty()
                    && !host.contains(char::is_whitespace)
                    && port.parse::<u16>().is_ok_and(|port| port > 0)
            };
            if !address.rsplit_once(':').is_some_and(is_valid) {
                return Err(format!(
                    "line {number} should be `host:port`, but is `{address}`"
                ));
            }
            if addresses.iter().any(|known| known == address) {
                return Err(format!(
                    "line {number} repeats `{address}`; each process needs a port of its own"
                ));
            }
            addresses.push(address.to_owned());
        }
        match addresses.len() {
            0 => Err("it lists no `host:port`".into()),
            count if process >= count => Err(format!(
                "it lists processes 0 to {}, so there is no {process}",
                count - 1
            )),
            _ => Ok(Self { addresses, process }),
        }
    }

    pub fn process(&self) -> usize {
        self.process
    }

    /// A socket to each other process, and the fewest threads that any has, which all then use.
    ///
    /// Each process calls those before it in the file, and is called by those after it.
    pub(super) fn connect(
        &self,
        fingerprint: u64,
        threads: usize,
        budget: &Budget,
    ) -> Result<(Vec<Option<TcpStream>>, usize), Unconnected> {
        let count = self.addresses.len();
        let address = &self.addresses[self.process];
        let own = Greeting {
            fingerprint,
            processes: count as u64,
            process: self.process as u64,
            threads: threads as u64,
        };
        let listener = TcpListener::bind(address)
            .and_then(|listener| listener.set_nonblocking(true).map(|()| listener));
        let listener = listener.map_err(|error| {
            Unconnected::Refused(format!("cannot listen on {address}: {error}"))
        })?;
        let mut peers: Vec<Option<(TcpStream, Greeting)>> = (0..count).map(|_| None).collect();
        let started = Instant::now();
        while let Some(missing) =
            (0..count).find(|&peer| peer != self.process && peers[peer].is_none())
        {
            budget.check().map_err(|stop| {
                let (address, when) = (&self.addresses[missing], super::moment_of(&stop));
                Unconnected::Stopped(Stop::Outage(format!(
                    "process {missing} at {address} had not connected when {when}"
                )))
            })?;
            if started.elapsed() > PATIENCE {
                let reason = format!(
                    "process {missing} at {} did not start in time",
                    self.addresses[missing]
                );
                return Err(Unconnected::Stopped(Stop::Outage(reason)));
            }
            let met = if missing < self.process {
                call(&self.addresses[missing], own, budget)
            } else {
                answer(&listener, own)
            };
            let Ok((socket, greeting)) = met else {
                std::thread::sleep(PAUSE);
                continue;
            };
            let peer = greeting.process as usize;
            let is_expected = if missing < self.process {
                peer == missing
            } else {
                peer > self.process
            };
            if greeting.processes != own.processes
                || !is_expected
                || peers.get(peer).is_none_or(Option::is_some)
            {
                return Err(Unconnected::Refused(format!(
                    "a process that calls itself number {peer} has another host file, or that \
                     number is given twice"
                )));
            }
            peers[peer] = Some((socket, greeting));
        }
        // Only now, so that every process has met the odd one and refuses too.
        let greetings = || peers.iter().flatten().map(|(_, greeting)| greeting);
        if let Some(odd) = greetings().find(|greeting| greeting.fingerprint != fingerprint) {
            let peer = odd.process;
            let own = self.process;
            return Err(Unconnected::Refused(format!(
                "processes {own} and {peer} differ in their model, item, options or version of \
                 uml2check"
            )));
        }
        let threads = greetings()
            .map(|greeting| greeting.threads as usize)
            .fold(threads, usize::min)
            .max(1);
        Ok((
            peers
                .into_iter()
                .map(|peer| peer.map(|(socket, _)| socket))
                .collect(),
            threads,
        ))
    }
}

fn call(address: &str, own: Greeting, budget: &Budget) -> io::Result<(TcpStream, Greeting)> {
    let socket = address
        .to_socket_addrs()?
        .find_map(|address| TcpStream::connect_timeout(&address, REPLY_TIME).ok());
    let socket = socket.ok_or(io::ErrorKind::NotConnected)?;
    own.send(&socket)?;
    // The peer answers only once it has reached those before it. Calling again would leave it a
    // dead connection.
    socket.set_read_timeout(Some(PAUSE * 10))?;
    let started = Instant::now();
    let is_silence = |error: io::Error| {
        matches!(
            error.kind(),
            io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut
        )
    };
    while socket.peek(&mut [0]).is_err_and(is_silence)
        && budget.check().is_ok()
        && started.elapsed() < PATIENCE
    {}
    budget.check().map_err(|_| io::ErrorKind::TimedOut)?;
    Greeting::receive(&socket, REPLY_TIME).map(|greeting| (socket, greeting))
}

fn answer(listener: &TcpListener, own: Greeting) -> io::Result<(TcpStream, Greeting)> {
    let (socket, _) = listener.accept()?;
    let greeting = Greeting::receive(&socket, REPLY_TIME)?;
    own.send(&socket)?;
    Ok((socket, greeting))
}
