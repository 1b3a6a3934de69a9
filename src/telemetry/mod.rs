//! Logs and metrics.

pub(crate) mod logs;
mod metrics;

pub(crate) use metrics::{Metric, Metrics};
