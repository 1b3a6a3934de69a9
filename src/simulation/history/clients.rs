//! The second client, which shares its keys with the first and has a `max_amount`.

use serde_json::{Value, json};

pub(crate) const CAPPED_CLIENT: &str = "support";
pub(super) const CAPPED_KEY: &str = "test-key-with-a-max-amount";
pub(crate) const MAX_AMOUNT: i64 = 40;

/// The `clients` section of the settings.
pub(crate) fn client_settings() -> Value {
    let allow = ["read", "pay", "overdraw", "deposit", "transfer", "withdraw", "adjust"];
    let max_amount = json!({"USD": MAX_AMOUNT});
    json!({CAPPED_CLIENT: {"keys": [CAPPED_KEY], "allow": allow, "max_amount": max_amount}})
}
