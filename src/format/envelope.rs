//! The wrapper around every saved record: magic, kind, version, length, payload and checksum.
//! `docs/file-format.md` gives the bytes.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use bincode::config;
use bincode::enc::write::SizeWriter;
use bincode::error::{DecodeError, EncodeError};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::list::NO_MEMORY;
use crate::error::{Error, Result};
use crate::memory;

/// The high bit and the line ending show up transfers that treat the file as text.
const MAGIC: &[u8; 8] = b"\x89SEQLAT\n";
const VERSION: u32 = 1;
const HEADER_BYTES: usize = 24;
const CHECKSUM_BYTES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    EditModel = 1,
    EditCounts = 2,
    CrfModel = 3,
}

impl Kind {
    const ALL: [Self; 3] = [Self::EditModel, Self::EditCounts, Self::CrfModel];

    fn name(self) -> &'static str {
        match self {
            Self::EditModel => "an edit model",
            Self::EditCounts => "edit counts",
            Self::CrfModel => "a CRF",
        }
    }
}

fn layout() -> impl config::Config {
    config::standard().with_little_endian().with_fixed_int_encoding()
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Format(format!("the saved data is damaged: {cause}"))
}

struct Checksummed<W>(W, crc32fast::Hasher);

impl<W: Write> Write for Checksummed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.0.write(bytes)?;
        self.1.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn payload_length(record: &impl Serialize) -> Result<usize> {
    let mut size = SizeWriter::default();
    bincode::serde::encode_into_writer(record, &mut size, layout())
        .map_err(|error| Error::Internal(error.to_string()))?;
    Ok(size.bytes_written)
}

fn write(kind: Kind, record: &impl Serialize, length: usize, target: &mut dyn Write) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(1 << 16, Checksummed(target, crc32fast::Hasher::new()));
    for field in [&MAGIC[..], &(kind as u32).to_le_bytes(), &VERSION.to_le_bytes(), &(length as u64).to_le_bytes()] {
        writer.write_all(field)?;
    }
    bincode::serde::encode_into_std_write(record, &mut writer, layout()).map_err(|error| match error {
        EncodeError::Io { inner, .. } => inner,
        other => io::Error::other(other.to_string()),
    })?;
    let Checksummed(target, checksum) = writer.into_inner().map_err(io::IntoInnerError::into_error)?;
    target.write_all(&checksum.finalize().to_le_bytes())
}

pub(super) fn to_bytes(kind: Kind, record: &impl Serialize) -> Result<Vec<u8>> {
    let length = payload_length(record)?;
    let mut bytes = memory::with_capacity(HEADER_BYTES + length + CHECKSUM_BYTES)?;
    write(kind, record, length, &mut bytes).map_err(|error| Error::Internal(error.to_string()))?;
    Ok(bytes)
}

/// Writes a new file beside `path`, syncs it and renames it, so that `path` always holds one whole record.
pub(super) fn save(kind: Kind, record: &impl Serialize, path: &Path) -> Result<()> {
    let length = payload_length(record)?;
    let replace = || {
        // A rename would replace a link or a device itself, rather than write through it.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        if fs::metadata(&target).is_ok_and(|existing| !existing.is_file()) {
            return Err(io::Error::other("not a regular file"));
        }
        let mut file = AtomicWriteFile::open(target)?;
        write(kind, record, length, &mut file)?;
        file.commit()
    };
    replace().map_err(|source| Error::Io { path: path.into(), source })
}

/// Checks the header, and returns the length of the whole record.
fn record_length(kind: Kind, bytes: &[u8]) -> Result<u64> {
    let refuse = |message: String| Err(Error::Format(message));
    if bytes.iter().zip(MAGIC).any(|(byte, expected)| byte != expected) {
        return refuse(format!("this is not seqlattice data; expected {}", kind.name()));
    }
    let Some(header) = bytes.first_chunk::<HEADER_BYTES>() else {
        return refuse(format!("the saved data is truncated: it has only {} bytes", bytes.len()));
    };
    let field =
        |at: usize, width: usize| header[at..at + width].iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
    let (found, version, length) = (field(8, 4), field(12, 4), field(16, 8));
    if version > VERSION.into() {
        return refuse(format!(
            "written in format {version}, but this build reads up to {VERSION}; upgrade seqlattice"
        ));
    }
    match Kind::ALL.into_iter().find(|&known| known as u64 == found) {
        Some(found) if found != kind => refuse(format!("this is {}, not {}", found.name(), kind.name())),
        None => refuse(format!("unknown kind of record {found}: the data is damaged, or from a newer seqlattice")),
        Some(_) if version == 0 => Err(damaged("there is no format 0")),
        Some(_) => Ok(length.saturating_add((HEADER_BYTES + CHECKSUM_BYTES) as u64)),
    }
}

pub(super) fn from_bytes<T: DeserializeOwned>(kind: Kind, bytes: &[u8]) -> Result<T> {
    let (expected, found) = (record_length(kind, bytes)?, bytes.len() as u64);
    if found < expected {
        return Err(Error::Format(format!("the saved data is truncated: it has {found} of {expected} bytes")));
    }
    if found > expected {
        return Err(damaged(format_args!("it goes on past its {expected} bytes")));
    }
    let (covered, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
    if crc32fast::hash(covered).to_le_bytes() != checksum {
        return Err(damaged("its checksum does not match"));
    }
    let payload = &covered[HEADER_BYTES..];
    match bincode::serde::decode_from_slice(payload, layout()) {
        Ok((record, read)) if read == payload.len() => Ok(record),
        Ok(_) => Err(damaged("its record ends early")),
        Err(DecodeError::OtherString(cause)) if cause == NO_MEMORY => Err(Error::OutOfMemory { bytes: payload.len() }),
        Err(error) => Err(damaged(error)),
    }
}

/// Reads no more than the header promises, so that a large file of another type is refused at once.
pub(super) fn load<T>(kind: Kind, path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let failed = |source| Error::Io { path: path.into(), source };
    let read = || {
        let (mut file, mut bytes) = (File::open(path).map_err(failed)?, Vec::new());
        (&mut file).take(HEADER_BYTES as u64).read_to_end(&mut bytes).map_err(failed)?;
        file.take(record_length(kind, &bytes)?).read_to_end(&mut bytes).map_err(failed)?;
        parse(&bytes)
    };
    read().map_err(|error| error.within(path.display()))
}
