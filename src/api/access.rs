//! Checking a client's permissions.

use strum::VariantArray;

use super::problem::{Code, Problem};
use crate::settings::{Client, Permission};

/// Each permission that is one of `needed`, or includes one.
pub(super) fn sufficient(needed: &[Permission]) -> impl Iterator<Item = Permission> {
    let all = Permission::VARIANTS.iter().copied();
    all.filter(|held| needed.iter().any(|&one| held.includes(one)))
}

/// Refuses a client that has none of these permissions.
pub(super) fn require_any(client: &Client, needed: &[Permission]) -> Result<(), Problem> {
    if needed.iter().any(|&permission| client.may(permission)) {
        return Ok(());
    }
    let names: Vec<_> = sufficient(needed).map(|permission| format!("`{permission}`")).collect();
    let detail = format!(
        "The client `{}` needs the permission {} for this.",
        client.name,
        names.join(" or ")
    );
    Err(Problem::new(Code::Forbidden, detail))
}
