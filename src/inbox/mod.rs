//! Provider facts into postings: apply, park, retry, dismiss.
