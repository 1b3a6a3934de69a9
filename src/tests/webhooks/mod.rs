//! Provider events.
