//! Logs and metrics.

mod emf;
pub(crate) mod logs;
mod metrics;

pub(crate) use emf::{Publisher, Timing};
pub(crate) use metrics::{Metric, Metrics};
