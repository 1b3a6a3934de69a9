//! Properties of the plan, and of each store's way of carrying one out. All are seeded.

pub(super) mod books;
mod cash;
mod dice;
mod grants;
mod netting;
mod stores;
mod sweeps;
mod worth;
