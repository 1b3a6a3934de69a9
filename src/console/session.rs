//! Sessions, which live wholly in their cookie.
//!
//! The cookie holds the person's API key, encrypted under a secret that derives from that key's
//! entry in the settings. So the cookie alone does not reveal the key, the settings' hashes alone
//! cannot make a cookie, and a key that leaves the settings takes its sessions with it.

use std::time::Duration;

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use cookie::{Cookie, SameSite};
use http::HeaderMap;
use http::header::COOKIE;

use super::{origin, paths};
use crate::clock::Timestamp;
use crate::ledger::Permission;
use crate::settings::{ApiKey, Caller, Settings};

const NAME: &str = "payonce_console";
const LIFETIME: Duration = Duration::from_secs(12 * 60 * 60);
/// Divides the cookie's parts. It cannot occur in a client's name, a number or Base64.
const SEPARATOR: char = '~';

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
    Some(set_cookie(format!("{claim}{SEPARATOR}{sealed}"), LIFETIME, post))
}

/// The `Set-Cookie` that signs out.
pub(super) fn end(post: &HeaderMap) -> String {
    set_cookie(String::new(), Duration::ZERO, post)
}

fn set_cookie(value: String, lifetime: Duration, post: &HeaderMap) -> String {
    Cookie::build((NAME, value))
        .path(paths::HOME)
        .http_only(true)
        .same_site(SameSite::Strict)
        .secure(!origin::is_loopback(post))
        .max_age(lifetime.try_into().unwrap_or_default())
        .to_string()
}

/// Whoever is signed in, if their session has not ended and their key may still use the console.
pub(super) fn caller(headers: &HeaderMap, settings: &Settings, now: Timestamp) -> Option<Caller> {
    // Another application's cookie on the same host need not be ASCII.
    let lines = headers.get_all(COOKIE).iter().map(|it| String::from_utf8_lossy(it.as_bytes()));
    let mut own = lines.flat_map(Cookie::split_parse).flatten().filter(|it| it.name() == NAME);
    own.find_map(|cookie| open(cookie.value(), settings, now))
}

fn open(value: &str, settings: &Settings, now: Timestamp) -> Option<Caller> {
    let (claim, sealed) = value.rsplit_once(SEPARATOR)?;
    let (name, ends) = claim.split_once(SEPARATOR)?;
    if ends.parse::<i64>().ok()? <= now.seconds() {
        return None;
    }
    let sealed = URL_SAFE_NO_PAD.decode(sealed).ok()?;
    let (nonce, sealed) = sealed.split_first_chunk::<NONCE_LEN>()?;
    let client = settings.clients.iter().find(|client| client.name == name)?;
    let caller = client.keys.iter().find_map(|key| {
        let (nonce, mut text) = (Nonce::assume_unique_for_key(*nonce), sealed.to_vec());
        let text = cipher(key)?.open_in_place(nonce, Aad::from(claim), &mut text).ok()?;
        settings.authenticate(str::from_utf8(text).ok()?)
    });
    caller.filter(|caller| caller.client.name == name && caller.client.may(Permission::Console))
}
