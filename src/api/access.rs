//! Checking a client's permissions.

use strum::VariantArray;

use super::problem::{Code, Problem};
use crate::ledger::Permission;
use crate::settings::Client;

/// What a client needs to call a route at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Needs {
    pub(crate) usually: Permission,
    /// It takes the place of the other for some records that the request can name.
    pub(crate) or: Option<Permission>,
}

impl From<Permission> for Needs {
    fn from(usually: Permission) -> Self {
        Self { usually, or: None }
    }
}

impl Needs {
    /// Each permission that is one of these, or includes one.
    pub(crate) fn sufficient(self) -> impl Iterator<Item = Permission> {
        let includes_one = move |held: &Permission| {
            held.includes(self.usually) || self.or.is_some_and(|other| held.includes(other))
        };
        Permission::VARIANTS.iter().copied().filter(includes_one)
    }

    pub(super) fn as_text(self) -> String {
        Vec::from_iter(self.sufficient().map(|permission| format!("`{permission}`"))).join(" or ")
    }
}

pub(super) fn require(client: &Client, needs: impl Into<Needs>) -> Result<(), Problem> {
    let needs = needs.into();
    if client.may(needs.usually) || needs.or.is_some_and(|other| client.may(other)) {
        return Ok(());
    }
    let detail =
        format!("The client `{}` needs the permission {} for this.", client.name, needs.as_text());
    Err(Problem::new(Code::Forbidden, detail))
}
