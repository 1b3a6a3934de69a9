//! The route that providers deliver to.

use super::problem::{Code, Problem};

pub(super) async fn receive() -> Problem {
    Problem::new(Code::NotFound, "No webhook source has this name.")
}
