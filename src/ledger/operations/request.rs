//! An operation under a key, and the stamp that makes its records.

use std::collections::BTreeSet;

use super::{Operation, Rejection};
use crate::clock::Timestamp;
use crate::ledger::{
    AccountId, Counter, Details, Entry, Fingerprint, Key, Kind, MaxAmount, Movement, Note, Posting,
    ReadSet, Record, RecordId, RowKey, Status, Terms,
};

/// An operation under a key, and who asked for it.
pub(crate) struct Request<'a> {
    pub(crate) key: Key,
    pub(crate) operation: &'a dyn Operation,
    pub(crate) note: Note,
    pub(crate) created_by: &'a str,
    pub(crate) request_id: &'a str,
    /// Its client's. It is in no fingerprint, so lowering it refuses no replay.
    pub(crate) max_amount: Option<&'a MaxAmount>,
}

impl Request<'_> {
    pub(crate) fn terms(&self) -> Terms {
        self.operation.terms().with_note(&self.note)
    }
}

/// A request that can be queued, and so outlive whoever made it.
pub(crate) struct OwnedRequest {
    pub(crate) key: Key,
    pub(crate) operation: Box<dyn Operation>,
    pub(crate) note: Note,
    pub(crate) created_by: String,
    pub(crate) request_id: String,
    pub(crate) max_amount: Option<MaxAmount>,
}

impl OwnedRequest {
    pub(crate) fn borrowed(&self) -> Request<'_> {
        Request {
            key: self.key.clone(),
            operation: &*self.operation,
            note: self.note.clone(),
            created_by: &self.created_by,
            request_id: &self.request_id,
            max_amount: self.max_amount.as_ref(),
        }
    }
}

impl From<&Request<'_>> for OwnedRequest {
    fn from(request: &Request<'_>) -> Self {
        Self {
            key: request.key.clone(),
            operation: dyn_clone::clone_box(request.operation),
            note: request.note.clone(),
            created_by: request.created_by.to_owned(),
            request_id: request.request_id.to_owned(),
            max_amount: request.max_amount.cloned(),
        }
    }
}

/// A request at the moment of one try to commit it: what all its records share.
#[derive(Clone, Copy)]
pub(crate) struct Stamp<'a> {
    pub(crate) request: &'a Request<'a>,
    /// The id of the key's record.
    pub(crate) id: RecordId,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) at: Timestamp,
}

impl<'a> Stamp<'a> {
    pub(crate) fn new(request: &'a Request<'a>, at: Timestamp) -> Self {
        Self {
            request,
            id: request.key.record_id(),
            fingerprint: request.terms().fingerprint(),
            at,
        }
    }

    /// The rows that its operation decides on, given those that have been read so far.
    pub(crate) fn reads(&self, known: &ReadSet) -> BTreeSet<RowKey> {
        let operation = self.request.operation;
        let records = operation.reads(known).into_iter().map(RowKey::Record);
        records.chain(operation.side_keys(known).into_iter().map(RowKey::Side)).collect()
    }

    /// The rows of the spenders that it names, or that its parent does.
    pub(crate) fn counters(&self, known: &ReadSet) -> Vec<RowKey> {
        let operation = self.request.operation;
        let parent = operation.parent().and_then(|id| known.record(id)).map(|it| &it.entry);
        let inherited = parent.and_then(|parent| {
            Some(Counter::keys(&parent.movement.as_ref()?.account, &parent.details.spenders))
        });
        inherited.unwrap_or_else(|| operation.counters()).into_iter().map(RowKey::Side).collect()
    }

    pub(crate) fn decide(&self, rows: &ReadSet) -> Result<Posting, Rejection> {
        let mut posting = self.request.operation.decide(self, rows)?;
        let parent = self.request.operation.parent().and_then(|id| rows.record(id));
        if let Some(reference) = parent.and_then(|it| it.entry.details.reference.as_ref()) {
            for line in posting.lines_mut() {
                line.entry.details.reference.get_or_insert_with(|| reference.clone());
            }
        }
        // Without the accounts, since no commit would check that a refusal here had seen the latest.
        self.check_amount(&posting, &ReadSet::default())?;
        Ok(posting)
    }

    /// The account that the request itself names, and of a transfer the payer.
    pub(crate) fn account(&self) -> Option<AccountId> {
        let posting = self.request.operation.decide(self, &ReadSet::default()).ok()?;
        posting.keyed.account().cloned()
    }

    /// Finishes a posting that its accounts have accepted. Only they may have known its amount.
    pub(crate) fn complete(&self, accepted: &mut Posting, rows: &ReadSet) -> Result<(), Rejection> {
        self.request.operation.complete(accepted)?;
        self.check_amount(accepted, rows)
    }

    fn check_amount(&self, posting: &Posting, rows: &ReadSet) -> Result<(), Rejection> {
        self.request.max_amount.map_or(Ok(()), |most| most.check(posting, rows))
    }

    /// The operation's parent and what it moved, provided that it is of this kind.
    pub(super) fn parent<'r>(
        &self,
        kind: Kind,
        rows: &'r ReadSet,
    ) -> Result<(&'r Record, &'r Movement), Rejection> {
        let parent = self.request.operation.parent().and_then(|id| rows.record(id));
        let parent = parent.filter(|parent| parent.entry.kind == kind);
        let found = parent.and_then(|parent| Some((parent, parent.entry.movement.as_ref()?)));
        found.ok_or(Rejection::ParentNotFound(kind))
    }

    /// The record at this place among the legs of the key's record.
    pub(super) fn leg(&self, place: usize, kind: Kind, movement: Movement) -> Entry {
        Entry { id: self.id.leg(place), key: None, fingerprint: None, ..self.entry(kind, movement) }
    }

    /// The key's record, for a change to an account's settings.
    pub(super) fn amendment(&self) -> Entry {
        Entry { status: Status::Succeeded, ..self.entry(Kind::Amendment, None) }
    }

    /// The key's record, as having succeeded. Without a movement it is a void.
    pub(crate) fn entry(&self, kind: Kind, movement: impl Into<Option<Movement>>) -> Entry {
        let (request, movement) = (self.request, movement.into());
        Entry {
            id: self.id,
            kind,
            status: if movement.is_some() { Status::Succeeded } else { Status::Void },
            movement,
            parent: request.operation.parent(),
            decline_code: None,
            key: Some(request.key.clone()),
            fingerprint: Some(self.fingerprint),
            created_by: request.created_by.to_owned(),
            request_id: request.request_id.to_owned(),
            description: request.note.description.clone(),
            metadata: request.note.metadata.clone(),
            created_at: self.at,
            expires_at: None,
            counterparty: None,
            provider: None,
            details: Details { reference: request.note.reference.clone(), ..Details::default() },
        }
    }
}
