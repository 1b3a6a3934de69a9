//! What a person last typed into a form, which their browser keeps in a cookie.
//!
//! No page is cached, so the back button and a new sign-in both fetch the form afresh. A draft only
//! fills it in, and is no part of what a form sends.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use http::HeaderMap;
use serde_json::json;

use super::session::{cookies_named, set_cookie};
use super::values::Values;

const NAME: &str = "payonce_draft";
const LIFETIME: Duration = Duration::from_secs(60 * 60);
/// A browser drops a cookie of more than 4,096 bytes.
const MOST_BYTES: usize = 3_900;

/// The `Set-Cookie` for what was posted to the form with this key.
pub(super) fn keep(form_key: &str, typed: &Values, post: &HeaderMap) -> String {
    let encoded = |typed: &Values| URL_SAFE_NO_PAD.encode(json!([form_key, typed]).to_string());
    let fitting = [encoded(typed), encoded(&typed.without("reason"))];
    let fitting = fitting.into_iter().find(|it| it.len() <= MOST_BYTES);
    set_cookie(NAME, fitting.unwrap_or_default(), LIFETIME, post)
}

pub(super) fn forget(post: &HeaderMap) -> String {
    set_cookie(NAME, String::new(), Duration::ZERO, post)
}

pub(super) fn of(form_key: &str, headers: &HeaderMap) -> Option<Values> {
    cookies_named(NAME, headers).find_map(|cookie| {
        let json = URL_SAFE_NO_PAD.decode(cookie.value()).ok()?;
        let (key, typed): (String, Values) = serde_json::from_slice(&json).ok()?;
        (key == form_key).then_some(typed)
    })
}
