//! Webhook providers: each verifies raw bytes and turns them into facts. No I/O.
