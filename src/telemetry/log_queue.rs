//! A queue in front of standard error, so that a server never waits for whoever reads its log.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use tracing_appender::non_blocking::{ErrorCounter, NonBlocking, NonBlockingBuilder, WorkerGuard};

/// About two seconds of a busy server's log, in a few megabytes.
const MOST_LINES: usize = 8192;
/// For the last lines, when the process ends.
const TIME_TO_FLUSH: Duration = Duration::from_secs(1);
/// Lines gather for this long, so that a busy server does not wake the writer for each.
const GATHERING: Duration = Duration::from_millis(5);
const MOST_BYTES_A_WRITE: usize = 64 * 1024;
const REPORT_INTERVAL: Duration = Duration::from_secs(5);

/// A line that finds the queue full is dropped, and counted.
pub(crate) struct LogQueue {
    writer: NonBlocking,
    worker: WorkerGuard,
    dropped: DroppedLines,
}

#[derive(Clone, Debug)]
pub(crate) struct DroppedLines {
    for_lack_of_room: ErrorCounter,
    /// As on a full disk, or when the reader has gone.
    by_failed_writes: Arc<AtomicU64>,
}

impl LogQueue {
    pub(crate) fn to(out: impl Write + Send + 'static) -> Self {
        let by_failed_writes = Arc::<AtomicU64>::default();
        let (writer, worker) = NonBlockingBuilder::default()
            .buffered_lines_limit(MOST_LINES)
            .finish(Gathering { out, lines: Vec::new(), failures: Arc::clone(&by_failed_writes) });
        let dropped = DroppedLines { for_lack_of_room: writer.error_counter(), by_failed_writes };
        Self { writer, worker, dropped }
    }

    pub(crate) fn writer(&self) -> NonBlocking {
        self.writer.clone()
    }

    pub(crate) fn dropped(&self) -> DroppedLines {
        self.dropped.clone()
    }

    /// Writes what is left, unless that takes too long.
    pub(crate) fn close(self) {
        let (closed, when_closed) = mpsc::channel::<()>();
        // On a thread of its own, since a worker that is stuck is reported on standard output,
        // which may be the same full pipe.
        thread::spawn(move || drop((self.worker, closed)));
        // Whether it has ended or not, there is nobody left to tell.
        let _ = when_closed.recv_timeout(TIME_TO_FLUSH);
    }
}

impl DroppedLines {
    pub(crate) fn total(&self) -> u64 {
        self.for_lack_of_room.dropped_lines() as u64 + self.by_failed_writes.load(Ordering::Relaxed)
    }

    /// Marks each gap in the log itself. A report that is dropped adds to the total, and so is
    /// made again.
    pub(crate) async fn report_for_ever(self) {
        let mut reported = 0;
        loop {
            tokio::time::sleep(REPORT_INTERVAL).await;
            let total = self.total();
            if total > std::mem::replace(&mut reported, total) {
                tracing::warn!(total, "log lines were dropped");
            }
        }
    }
}

/// Writes many lines at once, and counts those that fail, which the queue's worker would ignore.
struct Gathering<W> {
    out: W,
    lines: Vec<u8>,
    failures: Arc<AtomicU64>,
}

impl<W: Write> Gathering<W> {
    fn write_lines(&mut self) {
        let mut unwritten = &self.lines[..];
        while !unwritten.is_empty() {
            match self.out.write(unwritten) {
                Ok(written @ 1..) => unwritten = unwritten.get(written..).unwrap_or_default(),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => break,
            }
        }
        let lost = unwritten.iter().filter(|byte| **byte == b'\n').count();
        self.failures.fetch_add(lost as u64, Ordering::Relaxed);
        self.lines.clear();
    }
}

impl<W: Write> Write for Gathering<W> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.lines.extend_from_slice(line);
        if self.lines.len() >= MOST_BYTES_A_WRITE {
            self.write_lines();
        }
        Ok(line.len())
    }

    /// The worker calls this whenever the queue is empty.
    fn flush(&mut self) -> io::Result<()> {
        self.write_lines();
        let flushed = self.out.flush();
        thread::sleep(GATHERING);
        flushed
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn every_line_is_either_written_whole_or_counted() {
        let (mut reader, pipe) = io::pipe().unwrap();
        let queue = LogQueue::to(pipe);
        let (line, sent) = (format!("{}\n", "x".repeat(99)), 2 * MOST_LINES);
        for _ in 0..sent {
            queue.writer().write_all(line.as_bytes()).unwrap();
        }
        let dropped = usize::try_from(queue.dropped().total()).unwrap();
        assert!((1..=MOST_LINES).contains(&dropped), "{dropped}");

        let mut written = vec![0; line.len() * (sent - dropped)];
        reader.read_exact(&mut written).unwrap();
        queue.close();
        reader.read_to_end(&mut written).unwrap();
        assert!(written == line.repeat(sent - dropped).as_bytes());
    }

    #[test]
    fn a_line_that_cannot_be_written_is_counted() {
        let queue = LogQueue::to(io::Cursor::new([0; 4]));
        for line in ["one\n", "two\n", "three\n"] {
            queue.writer().write_all(line.as_bytes()).unwrap();
        }
        for _ in 0..3_000 {
            if queue.dropped().total() < 2 {
                thread::sleep(Duration::from_millis(10));
            }
        }
        assert_eq!(queue.dropped().total(), 2);
    }
}
