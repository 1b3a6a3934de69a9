//! The directory of an embedded store: its files, who may write to them, and reading them where
//! nothing may be written.

use std::fmt::Display;
use std::fs::{self, File, TryLockError};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tempfile::TempDir;

use crate::store::StoreError;

const FILE_NAME: &str = "ledger.sqlite";
/// SQLite's log, which holds the newest commits until the last process closes the store.
const LOG_NAME: &str = "ledger.sqlite-wal";
#[cfg(unix)]
const INDEX_NAME: &str = "ledger.sqlite-shm";
/// It is empty. Locking the database's own file would disturb SQLite's locks.
const LOCK_NAME: &str = "ledger.lock";
const TURN_NAME: &str = "ledger.turn";

#[derive(Clone, Debug)]
pub(super) struct Directory(pub(super) PathBuf);

/// What an engine keeps for as long as it is open.
#[expect(dead_code, reason = "a lock and a temporary directory act when they are dropped")]
pub(super) enum Tenancy {
    Nothing,
    Lock(File),
    Temporary(TempDir),
    /// SQLite was told that the file cannot change, so its reads hold only while that is so.
    Unchanged(Directory, Stamps),
}

/// The size and the time of the database and of its log, where they exist.
#[derive(PartialEq, Eq)]
pub(super) struct Stamps([Option<(u64, SystemTime)>; 2]);

impl Tenancy {
    /// Fails if what has been read cannot be trusted.
    pub(super) fn check(&self) -> Result<(), StoreError> {
        match self {
            Self::Unchanged(directory, stamps) => directory.check_unchanged(stamps),
            Self::Nothing | Self::Lock(_) | Self::Temporary(_) => Ok(()),
        }
    }
}

impl Directory {
    pub(super) fn has_a_store(&self) -> bool {
        self.0.join(FILE_NAME).exists()
    }

    pub(super) fn cannot_open(&self, cause: impl Display) -> StoreError {
        StoreError::Fatal(format!("cannot open the store in {}: {cause}", self.0.display()))
    }

    pub(super) fn fault(&self, cause: impl Display) -> String {
        format!("cannot use {}: {cause}", self.0.join(FILE_NAME).display())
    }

    pub(super) fn damaged(&self, how: &str) -> StoreError {
        StoreError::Fatal(self.fault(format_args!("it {how}; restore the ledger from a backup")))
    }

    /// SQLite would take an empty file for a new database, and delete its log.
    pub(super) fn refuse_if_emptied(&self) -> Result<(), StoreError> {
        match self.stamps().0 {
            [Some((0, _)), _] => Err(StoreError::Fatal(self.fault(
                "it is empty; restore the ledger from a backup, or delete the file to start a new one",
            ))),
            _ => Ok(()),
        }
    }

    pub(super) fn file(&self) -> Result<String, StoreError> {
        let file = self.0.join(FILE_NAME).into_os_string().into_string();
        file.map_err(|_| self.cannot_open("its path is not UTF-8"))
    }

    /// Any number of processes may write, unless one of them is a copy.
    pub(super) fn lock_to_write(&self) -> Result<Tenancy, StoreError> {
        self.lock(
            File::try_lock_shared,
            "`payonce copy` is writing to it; wait until that has ended",
        )
    }

    pub(super) fn lock_to_copy(&self) -> Result<Tenancy, StoreError> {
        self.lock(File::try_lock, "another payonce is writing to it; stop that one first")
    }

    /// Waits while another process has this turn. It lasts until the file is dropped.
    pub(super) fn turn_to_create(&self) -> Result<File, StoreError> {
        self.create_if_missing()?;
        let file = self.open_beside(TURN_NAME)?;
        file.lock().map(|()| file).map_err(|error| self.cannot_open(error))
    }

    fn create_if_missing(&self) -> Result<(), StoreError> {
        let mut directory = fs::DirBuilder::new();
        #[cfg(unix)]
        directory.mode(0o700);
        directory.recursive(true).create(&self.0).map_err(|error| self.cannot_open(error))
    }

    fn lock(
        &self,
        try_lock: fn(&File) -> Result<(), TryLockError>,
        if_taken: &str,
    ) -> Result<Tenancy, StoreError> {
        self.create_if_missing()?;
        let file = self.open_beside(LOCK_NAME)?;
        match try_lock(&file) {
            Ok(()) => self.keep_private().map(|()| Tenancy::Lock(file)),
            Err(TryLockError::WouldBlock) => Err(self.cannot_open(if_taken)),
            Err(TryLockError::Error(error)) => Err(self.cannot_open(error)),
        }
    }

    /// Opens or creates a file that is used for its locks.
    pub(super) fn open_beside(&self, name: &str) -> Result<File, StoreError> {
        let path = self.0.join(name);
        // NFS gives a shared lock only to a reader, and an exclusive one only to a writer.
        let file = private().read(true).create(true).truncate(false).open(&path);
        // Another user may have made the file, and on a local disk reading it is enough.
        let file = file.or_else(|error| File::open(&path).map_err(|_| error));
        file.map_err(|error| self.cannot_open(error))
    }

    /// SQLite gives its other files the permissions of the database.
    fn keep_private(&self) -> Result<(), StoreError> {
        // Closing a file that SQLite has open would drop its locks, so this opens only a new one.
        match private().create_new(true).open(self.0.join(FILE_NAME)) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                Err(self.cannot_open(error))
            }
            _ => {
                #[cfg(unix)]
                self.shut_out_other_users();
                Ok(())
            }
        }
    }

    /// For the files of an earlier release. One that only a group can read has been shared on purpose.
    #[cfg(unix)]
    fn shut_out_other_users(&self) {
        for path in [FILE_NAME, LOG_NAME, INDEX_NAME, LOCK_NAME].map(|name| self.0.join(name)) {
            let mode = fs::metadata(&path).map(|file| file.permissions().mode());
            if let Some(mode) = mode.ok().filter(|mode| mode & 0o007 != 0)
                && let Err(error) =
                    fs::set_permissions(&path, fs::Permissions::from_mode(mode & 0o700))
            {
                tracing::warn!(%error, "every user of this machine can read {}", path.display());
            }
        }
    }

    /// A name under which SQLite can read the store without making any file beside it.
    pub(super) fn without_writing(&self) -> Result<(String, Tenancy), StoreError> {
        let stamps = self.stamps();
        let [_, log] = stamps.0;
        if log.is_none_or(|(size, _)| size == 0) {
            let path = utf8_percent_encode(&self.file()?, NON_ALPHANUMERIC).to_string();
            let tenancy = Tenancy::Unchanged(self.clone(), stamps);
            return Ok((format!("file:{path}?immutable=1"), tenancy));
        }
        // SQLite would ignore the log of an immutable file, and so lose the newest payments.
        let (private, tenancy) = Self::temporary()?;
        for name in [FILE_NAME, LOG_NAME] {
            let copied = copy_contents(&self.0.join(name), &private.0.join(name));
            copied.map_err(|error| self.cannot_open(error))?;
        }
        self.check_unchanged(&stamps)?;
        Ok((private.file()?, tenancy))
    }

    /// Only its owner can read it, and it goes with the tenancy.
    pub(super) fn temporary() -> Result<(Self, Tenancy), StoreError> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(fs::Permissions::from_mode(0o700));
        let made = builder.prefix("payonce-").tempdir().map_err(|error| {
            StoreError::Fatal(format!("cannot make a temporary directory: {error}; check TMPDIR"))
        })?;
        Ok((Self(made.path().to_owned()), Tenancy::Temporary(made)))
    }

    fn check_unchanged(&self, since: &Stamps) -> Result<(), StoreError> {
        if self.stamps() == *since {
            return Ok(());
        }
        Err(self.cannot_open("it is read-only here, and has changed while it was read; try again"))
    }

    fn stamps(&self) -> Stamps {
        Stamps([FILE_NAME, LOG_NAME].map(|name| {
            let metadata = fs::metadata(self.0.join(name)).ok()?;
            Some((metadata.len(), metadata.modified().ok()?))
        }))
    }
}

/// For writing a file that only its owner can read.
fn private() -> fs::OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(0o600);
    options.write(true);
    options
}

/// Unlike `fs::copy`, it does not pass on that the file is read-only.
fn copy_contents(from: &Path, to: &Path) -> io::Result<()> {
    io::copy(&mut File::open(from)?, &mut File::create(to)?).map(drop)
}
