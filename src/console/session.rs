//! Sessions, which live in their cookie. The ledger only remembers those that were signed out.
//!
//! The cookie holds the person's API key, encrypted under a secret that derives from that key's
//! entry in the settings. So the cookie alone does not reveal the key, the settings' hashes alone
//! cannot make a cookie, and a key that leaves the settings takes its sessions with it.

use std::collections::BTreeMap;
use std::time::Duration;

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use cookie::{Cookie, SameSite};
use http::HeaderMap;
use http::header::COOKIE;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{origin, paths};
use crate::clock::Timestamp;
use crate::ledger::operations::SideChange;
use crate::ledger::{Permission, ReadSet, RowKey, SideKey, Versioned};
use crate::service::Service;
use crate::settings::{ApiKey, Caller, Settings};
use crate::store::StoreError;

const NAME: &str = "payonce_console";
const LIFETIME: Duration = Duration::from_secs(12 * 60 * 60);
/// Divides the cookie's parts. It cannot occur in a client's name, a number or Base64.
const SEPARATOR: char = '~';
/// It keeps a client's row small.
const MOST_SIGNED_OUT: usize = 100;

fn cipher(key: &ApiKey) -> Option<RandomizedNonceKey> {
    RandomizedNonceKey::new(&AES_256_GCM, &key.secret_for("payonce/console/1")).ok()
}

/// The `Set-Cookie` that signs in with `key`, which is one of `client`'s.
pub(crate) fn start(client: &str, key: &str, now: Timestamp, post: &HeaderMap) -> Option<String> {
    let claim = format!("{client}{SEPARATOR}{}", now.plus(LIFETIME).seconds());
    let mut sealed = key.as_bytes().to_vec();
    let cipher = cipher(&ApiKey::hashing(key))?;
    let nonce = cipher.seal_in_place_append_tag(Aad::from(&claim), &mut sealed).ok()?;
    let sealed = URL_SAFE_NO_PAD.encode([nonce.as_ref().as_slice(), &sealed].concat());
    Some(set_cookie(NAME, format!("{claim}{SEPARATOR}{sealed}"), LIFETIME, post))
}

/// The `Set-Cookie` that signs out.
pub(super) fn end(post: &HeaderMap) -> String {
    set_cookie(NAME, String::new(), Duration::ZERO, post)
}

pub(super) fn set_cookie(
    name: &'static str,
    value: String,
    lifetime: Duration,
    post: &HeaderMap,
) -> String {
    Cookie::build((name, value))
        .path(paths::HOME)
        .http_only(true)
        .same_site(SameSite::Strict)
        .secure(!origin::is_loopback(post))
        .max_age(lifetime.try_into().unwrap_or_default())
        .to_string()
}

pub(super) fn cookies_named<'a>(
    name: &'a str,
    headers: &'a HeaderMap,
) -> impl Iterator<Item = Cookie<'a>> {
    // Another application's cookie on the same host need not be ASCII.
    let lines = headers.get_all(COOKIE).iter().map(|it| String::from_utf8_lossy(it.as_bytes()));
    lines.flat_map(Cookie::split_parse).flatten().filter(move |it| it.name() == name)
}

#[derive(Clone)]
pub(super) struct Session {
    pub(super) caller: Caller,
    /// The cookie's nonce.
    id: String,
    ends: i64,
}

/// One client's sessions that were signed out, with the second at which each ends anyway. It is stored,
/// so these names are permanent.
#[derive(Default, Serialize, Deserialize)]
struct SignedOut {
    sessions: BTreeMap<String, i64>,
    /// Once the list has been full: every session that ends by then.
    up_to: i64,
}

impl Session {
    /// Whoever has signed in, if their session has not run out and their key may still use the console.
    pub(super) fn in_cookie(
        headers: &HeaderMap,
        settings: &Settings,
        now: Timestamp,
    ) -> Option<Self> {
        cookies_named(NAME, headers).find_map(|cookie| open(cookie.value(), settings, now))
    }

    pub(super) async fn is_signed_out(&self, service: &Service) -> Result<bool, StoreError> {
        let (_, SignedOut { sessions, up_to }) = self.read_signed_out(service).await?;
        Ok(self.ends <= up_to || sessions.contains_key(&self.id))
    }

    /// Ends it for every copy of its cookie.
    pub(super) async fn sign_out(&self, service: &Service) -> Result<(), StoreError> {
        loop {
            let (read, mut signed_out) = self.read_signed_out(service).await?;
            let SignedOut { sessions, up_to } = &mut signed_out;
            sessions.retain(|_, ends| *ends > service.clock().now().seconds());
            if sessions.len() >= MOST_SIGNED_OUT {
                *up_to = std::mem::take(sessions).into_values().fold(*up_to, i64::max);
            }
            sessions.insert(self.id.clone(), self.ends);
            let change =
                SideChange { key: self.key(), read: None, written: Some(json!(signed_out)) };
            if service.change_side_rows(&read, vec![change]).await? {
                return Ok(());
            }
        }
    }

    fn key(&self) -> SideKey {
        let partition = format!("console {}", self.caller.client.name);
        SideKey { partition, sort: "signed out".to_owned() }
    }

    async fn read_signed_out(&self, service: &Service) -> Result<(ReadSet, SignedOut), StoreError> {
        let key = RowKey::Side(self.key());
        let read = service.read([key.clone()]).await?;
        let row = read.row(&key).and_then(Versioned::side_row);
        let list = row.map(|row| SignedOut::deserialize(&row.body)).transpose();
        let list = list.map_err(|cause| StoreError::unreadable("list of sessions", cause))?;
        Ok((read, list.unwrap_or_default()))
    }
}

fn open(value: &str, settings: &Settings, now: Timestamp) -> Option<Session> {
    let (claim, sealed) = value.rsplit_once(SEPARATOR)?;
    let (name, ends) = claim.split_once(SEPARATOR)?;
    let ends = ends.parse::<i64>().ok().filter(|ends| *ends > now.seconds())?;
    let sealed = URL_SAFE_NO_PAD.decode(sealed).ok()?;
    let (nonce, sealed) = sealed.split_first_chunk::<NONCE_LEN>()?;
    let client = settings.clients.iter().find(|client| client.name == name)?;
    let caller = client.keys.iter().find_map(|key| {
        let (nonce, mut text) = (Nonce::assume_unique_for_key(*nonce), sealed.to_vec());
        let text = cipher(key)?.open_in_place(nonce, Aad::from(claim), &mut text).ok()?;
        settings.authenticate(str::from_utf8(text).ok()?)
    });
    let caller =
        caller.filter(|it| it.client.name == name && it.client.may(Permission::Console))?;
    Some(Session { caller, id: hex::encode(nonce), ends })
}
