//! One shard's finished levels on disk.
//!
//! A file holds a range of levels, and is a series of blocks: a count, that many words, and a
//! checksum. The first block is the header. Each level is a block of notes, then blocks of states,
//! then an empty block. A level's content depends only on the search and the shard, so files may
//! overlap.

use std::fmt::Display;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::outbox::hash;
use crate::search::Stop;

const MAGIC: u64 = u64::from_le_bytes(*b"uml2ckpt");
const FORMAT: u64 = 1;
/// Levels that are quicker than this share a file.
const PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub struct Place {
    pub processes: usize,
    pub threads: usize,
    pub shard: usize,
}

/// What a shard learnt while it made a level, from expanding its share of the one before.
#[derive(Clone, Default)]
pub struct Notes {
    pub transitions: u64,
    pub hits: Vec<Option<Vec<u64>>>,
}

impl Notes {
    fn to_words(&self) -> Vec<u64> {
        let hits = self
            .hits
            .iter()
            .map(|hit| hit.as_deref().unwrap_or_default());
        let hits =
            hits.flat_map(|state| std::iter::once(state.len() as u64).chain(state.iter().copied()));
        std::iter::once(self.transitions).chain(hits).collect()
    }

    fn from_words(words: &[u64]) -> Option<Self> {
        let (&transitions, mut rest) = words.split_first()?;
        let mut hits = Vec::new();
        while let Some((&length, tail)) = rest.split_first() {
            let state;
            (state, rest) = tail.split_at_checked(length as usize)?;
            hits.push((length > 0).then(|| state.to_vec()));
        }
        Some(Self { transitions, hits })
    }
}

pub struct Checkpoint {
    folder: PathBuf,
    header: [u64; 6],
    shard: usize,
    /// In order, and without a gap.
    files: Vec<Range<usize>>,
    /// The open file, and the levels that are left in it.
    reader: Option<(BufReader<File>, Range<usize>)>,
    /// How many levels are on disk.
    pub saved: usize,
    /// Of the finished levels after those.
    unsaved: Vec<Notes>,
    saved_at: Instant,
}

/// Keeps the folder for one process of one run, until the file is closed or the process dies.
pub fn lock(folder: &Path, process: usize) -> Result<File, String> {
    let path = folder.join(format!("process{process}.lock"));
    let file = fs::create_dir_all(folder)
        .and_then(|()| File::options().create(true).append(true).open(path));
    let file = file.map_err(|error| complaint(folder, &error))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(complaint(
            folder,
            &"another run is using it; wait for that, or name another folder",
        )),
        Err(TryLockError::Error(error)) => Err(complaint(folder, &error)),
    }
}

fn complaint(folder: &Path, reason: &dyn Display) -> String {
    format!(
        "the checkpoint in {} cannot be used: {reason}",
        folder.display()
    )
}

impl Checkpoint {
    /// Each search has a folder of its own, named by its fingerprint.
    pub fn open(folder: &Path, fingerprint: u64, place: Place) -> Result<Self, String> {
        let folder = folder.join(format!("{fingerprint:016x}"));
        let Place {
            processes,
            threads,
            shard,
        } = place;
        let header = [
            MAGIC,
            FORMAT,
            fingerprint,
            processes as u64,
            threads as u64,
            shard as u64,
        ];
        let files = Vec::new();
        let unsaved = Vec::new();
        let saved_at = Instant::now();
        let mut checkpoint = Self {
            folder,
            header,
            shard,
            files,
            reader: None,
            saved: 0,
            unsaved,
            saved_at,
        };
        checkpoint
            .find_files()
            .map_err(|error| complaint(&checkpoint.folder, &error))?;
        Ok(checkpoint)
    }

    fn path(&self, levels: &Range<usize>) -> PathBuf {
        self.folder.join(format!(
            "shard{}-{}-{}.levels",
            self.shard, levels.start, levels.end
        ))
    }

    fn find_files(&mut self) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let prefix = format!("shard{}-", self.shard);
        let levels = |name: &str| {
            let (start, end) = name
                .strip_prefix(&prefix)?
                .strip_suffix(".levels")?
                .split_once('-')?;
            Some(start.parse().ok()?..end.parse().ok()?)
        };
        let mut files: Vec<Range<usize>> = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            files.extend(levels(&entry?.file_name().to_string_lossy()));
        }
        files.sort_by_key(|levels| levels.start);
        for levels in files {
            if levels.start <= self.saved && self.saved < levels.end {
                self.open_file(&levels)?;
                self.saved = levels.end;
                self.files.push(levels);
            }
        }
        Ok(())
    }

    fn open_file(&self, levels: &Range<usize>) -> io::Result<BufReader<File>> {
        let mut file = BufReader::new(File::open(self.path(levels))?);
        match read_block(&mut file)?[..] {
            ref header if *header == self.header => Ok(file),
            [MAGIC, FORMAT, _, processes, threads, _]
                if [processes, threads] != self.header[3..5] =>
            {
                Err(io::Error::other(format!(
                    "it was made by {processes} process(es) with `--threads {threads}`; run it so \
                     again, or delete it"
                )))
            }
            [MAGIC, format, ..] if format != FORMAT => Err(io::Error::other(format!(
                "it has format {format}, and this version reads {FORMAT}; delete it"
            ))),
            _ => Err(damaged()),
        }
    }

    /// Reads a saved level, and hands over its states some at a time. Levels must be read in order.
    pub fn load(
        &mut self,
        level: usize,
        mut add: impl FnMut(&[u64]) -> Result<(), Stop>,
    ) -> Result<Notes, Stop> {
        let mut added = Ok(());
        let notes = self.read_level(level, |states| {
            added = added.clone().and_then(|()| add(states))
        });
        added.and(notes.map_err(|error| Stop::Outage(complaint(&self.folder, &error))))
    }

    fn read_level(&mut self, level: usize, mut add: impl FnMut(&[u64])) -> io::Result<Notes> {
        let (mut file, mut left) =
            match self.reader.take().filter(|(_, left)| left.contains(&level)) {
                Some(reader) => reader,
                None => {
                    let levels = self
                        .files
                        .iter()
                        .find(|levels| levels.contains(&level))
                        .ok_or_else(damaged)?;
                    (self.open_file(levels)?, levels.clone())
                }
            };
        loop {
            let is_wanted = left.next() == Some(level);
            let notes = Notes::from_words(&read_block(&mut file)?).ok_or_else(damaged)?;
            while let states = read_block(&mut file)?
                && !states.is_empty()
            {
                if is_wanted {
                    add(&states);
                }
            }
            if is_wanted {
                self.reader = Some((file, left));
                return Ok(notes);
            }
        }
    }

    pub fn finish_level(&mut self, level: usize, notes: Notes) {
        if level >= self.saved {
            self.unsaved.push(notes);
        }
    }

    pub fn is_due(&self) -> bool {
        self.saved_at.elapsed() >= PAUSE
    }

    /// Writes the finished levels that are not on disk yet. `states` gives a level's states, some
    /// at a time.
    pub fn save<I: Iterator<Item = Vec<u64>>>(
        &mut self,
        states: impl Fn(usize) -> I,
    ) -> Result<(), Stop> {
        let levels = self.saved..self.saved + self.unsaved.len();
        // A fixed name, so that what a killed process left is written over.
        let temporary = self.folder.join(format!("shard{}.partial", self.shard));
        let write = || {
            let mut file = BufWriter::new(File::create(&temporary)?);
            write_block(&mut file, &self.header)?;
            for (level, notes) in levels.clone().zip(&self.unsaved) {
                write_block(&mut file, &notes.to_words())?;
                states(level)
                    .filter(|states| !states.is_empty())
                    .try_for_each(|states| write_block(&mut file, &states))?;
                write_block(&mut file, &[])?;
            }
            file.into_inner()?.sync_all()?;
            fs::rename(&temporary, self.path(&levels))
        };
        if !levels.is_empty() {
            // A disk that is full gets its room back.
            write()
                .inspect_err(|_| drop(fs::remove_file(&temporary)))
                .map_err(|error| Stop::Outage(complaint(&self.folder, &error)))?;
        }
        (self.saved, self.saved_at) = (levels.end, Instant::now());
        self.unsaved.clear();
        Ok(())
    }
}

fn damaged() -> io::Error {
    io::Error::other("a file in it is damaged; delete the folder")
}

fn write_block(file: &mut impl Write, words: &[u64]) -> io::Result<()> {
    let count = words.len() as u64;
    [&[count], words, &[hash(!count, words)]]
        .into_iter()
        .flatten()
        .try_for_each(|word| file.write_all(&word.to_le_bytes()))
}

fn read_block(file: &mut impl Read) -> io::Result<Vec<u64>> {
    const LONGEST: u64 = 1 << 24;
    let mut word = || {
        let mut bytes = [0; 8];
        let is_cut = |error: &io::Error| error.kind() == io::ErrorKind::UnexpectedEof;
        file.read_exact(&mut bytes)
            .map_err(|error| if is_cut(&error) { damaged() } else { error })?;
        io::Result::Ok(u64::from_le_bytes(bytes))
    };
    let count = word()?;
    let words = (0..count.min(LONGEST))
        .map(|_| word())
        .collect::<io::Result<Vec<_>>>()?;
    if word()? == hash(!count, &words) {
        Ok(words)
    } else {
        Err(damaged())
    }
}
