//! The memory that clients' large requests share: their bodies, the work on them and their replies.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::response::Response;
use futures_util::{StreamExt, TryStreamExt, stream};
use http_body_util::{BodyExt, Limited};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::batches::MAX_BODY_BYTES;
use super::problem::Problem;
use crate::idempotency::Budget;

const BYTES_TO_SHARE: usize = 96 * 1024 * 1024;
/// Ordinary requests are smaller, and the limit on connections bounds those.
const SMALL_BODY_BYTES: u64 = 4 * 1024;
/// Each small operation of a batch becomes a request, a record and a part of the reply.
const BYTES_FOR_EACH_BYTE: u64 = 24;
/// What the largest batch takes, since it has no more operations than a much smaller one can.
const MOST_FOR_ONE: u32 = 12 * 1024 * 1024;
/// Leaves the request most of its time.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

pub(super) struct SharedMemory(Arc<Semaphore>);

/// One request's part.
pub(super) struct Share(Option<OwnedSemaphorePermit>);

/// A reply that gives its share back once it has been written.
struct HeldReply {
    bytes: Bytes,
    _share: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for HeldReply {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl SharedMemory {
    pub(super) fn new() -> Self {
        Self(Arc::new(Semaphore::new(BYTES_TO_SHARE)))
    }

    /// Goes by the length that the request states. Until then its body waits in the network.
    pub(super) async fn share_for(
        &self,
        body: &mut Body,
        budget: Budget,
    ) -> Result<Share, Problem> {
        let length = match body.size_hint().upper() {
            Some(length) => length,
            None => timeout(budget.left(), length_if_small(body))
                .await
                .map_err(|_| Problem::unavailable(&"the body arrived too slowly"))?
                .unwrap_or(u64::MAX),
        };
        if length <= SMALL_BODY_BYTES {
            return Ok(Share(None));
        }
        let wanted = u32::try_from(length.saturating_mul(BYTES_FOR_EACH_BYTE)).unwrap_or(u32::MAX);
        let share = Arc::clone(&self.0).acquire_many_owned(wanted.min(MOST_FOR_ONE));
        if let Ok(Ok(share)) = timeout(LONGEST_WAIT, share).await {
            return Ok(Share(Some(share)));
        }
        // A client that is still sending would see a broken connection in place of the reply.
        let pieces = Limited::new(std::mem::take(body), MAX_BODY_BYTES).into_data_stream();
        drop(timeout(budget.left(), pieces.try_for_each(|_| async { Ok(()) })).await);
        Err(Problem::unavailable(&"too many large requests are running"))
    }
}

/// For a body that does not state its length. What is read of it is put back.
async fn length_if_small(body: &mut Body) -> Option<u64> {
    let (mut pieces, mut start) = (std::mem::take(body).into_data_stream(), Vec::new());
    let next = loop {
        match pieces.next().await {
            Some(Ok(piece)) if (start.len() + piece.len()) as u64 <= SMALL_BODY_BYTES => {
                start.extend_from_slice(&piece);
            }
            next => break next,
        }
    };
    let Some(next) = next else {
        *body = start.into();
        return body.size_hint().exact();
    };
    *body = Body::from_stream(stream::iter([Ok(start.into()), next]).chain(pieces));
    None
}

impl Share {
    pub(super) async fn hold_until_sent(self, response: Response) -> Response {
        let Some(share) = self.0 else { return response };
        let (parts, body) = response.into_parts();
        let body = match body.collect().await {
            Ok(whole) => {
                Bytes::from_owner(HeldReply { bytes: whole.to_bytes(), _share: share }).into()
            }
            Err(error) => Body::from_stream(stream::iter([Err::<Bytes, _>(error)])),
        };
        Response::from_parts(parts, body)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_body_of_unstated_length_takes_a_share_only_if_it_is_large_and_stays_whole() {
        for (pieces, is_large) in [(4, false), (5, true), (9, true)] {
            let piece = Ok::<_, std::convert::Infallible>([b'x'; 1_000].to_vec());
            let mut body = Body::from_stream(stream::iter(vec![piece; pieces]));

            let share = SharedMemory::new().share_for(&mut body, Budget::request()).await;

            assert_eq!(share.ok().map(|share| share.0.is_some()), Some(is_large));
            assert_eq!(body.collect().await.unwrap().to_bytes().len(), pieces * 1_000);
        }
    }
}
