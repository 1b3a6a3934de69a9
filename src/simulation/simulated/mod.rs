//! The deployment that runs in simulated time: instances of payonce in this process, a model of
//! DynamoDB, and the faulty ways from each instance to the store and to the destinations.

mod dynamo;
mod instances;
mod link;
mod receiver;

pub(crate) use self::dynamo::{Dynamo, Guard};
pub(crate) use self::instances::Instances;
