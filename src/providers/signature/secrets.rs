//! A source's secrets, and the only code that compares anything with them.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use hmac::{KeyInit, Mac};
use secrecy::{ExposeSecret, SecretSlice};
use sha2::{Digest, Sha256, Sha512};
use subtle::ConstantTimeEq;

use super::{Scheme, SignatureError};
use crate::input::{Invalid, Text, one_of};

/// Writes padding, and reads with or without it.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case", parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum Hash {
    Sha256,
    Sha512,
}

impl Text for Hash {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case", parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum Encoding {
    Hex,
    Base64,
}

impl Text for Encoding {}

impl Encoding {
    pub(super) fn encode(self, bytes: &[u8]) -> String {
        match self {
            Self::Hex => hex::encode(bytes),
            Self::Base64 => BASE64.encode(bytes),
        }
    }

    pub(crate) fn decode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Hex => hex::decode(text).ok(),
            Self::Base64 => BASE64.decode(text).ok(),
        }
    }
}

/// How a signature is made and written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hmac {
    pub(crate) hash: Hash,
    pub(crate) encoding: Encoding,
}

impl Hmac {
    pub(crate) const HEX: Self = Self { hash: Hash::Sha256, encoding: Encoding::Hex };
    pub(crate) const BASE64: Self = Self { hash: Hash::Sha256, encoding: Encoding::Base64 };

    fn digest(self, key: &[u8], message: &[&[u8]]) -> Option<Vec<u8>> {
        fn digest<M: Mac + KeyInit>(key: &[u8], message: &[&[u8]]) -> Option<Vec<u8>> {
            let mac = message.iter().fold(M::new_from_slice(key).ok()?, M::chain_update);
            Some(mac.finalize().into_bytes().to_vec())
        }
        match self.hash {
            Hash::Sha256 => digest::<hmac::Hmac<Sha256>>(key, message),
            Hash::Sha512 => digest::<hmac::Hmac<Sha512>>(key, message),
        }
    }
}

/// More than one while a secret is being rotated.
#[derive(Debug)]
pub(crate) struct Secrets {
    signing: SecretSlice<u8>,
    others: Vec<SecretSlice<u8>>,
}

impl Secrets {
    /// `None` for an empty list.
    pub(in crate::providers) fn read(
        texts: &[String],
        scheme: &dyn Scheme,
    ) -> Result<Option<Self>, Invalid> {
        let read = |text: &str| match scheme.key(text)? {
            key if key.is_empty() => Err(Invalid::new("must not be empty")),
            _ if text.trim() != text => Err(Invalid::new("must have no space at either end")),
            key => Ok(SecretSlice::from(key)),
        };
        let mut keys = (texts.iter().enumerate())
            .map(|(index, text)| read(text).map_err(|why| why.within(&index.to_string())));
        let Some(signing) = keys.next().transpose()? else { return Ok(None) };
        Ok(Some(Self { signing, others: keys.collect::<Result<_, _>>()? }))
    }

    pub(crate) fn count(&self) -> usize {
        self.keys().count()
    }

    fn keys(&self) -> impl Iterator<Item = &[u8]> {
        [&self.signing].into_iter().chain(&self.others).map(ExposeSecret::expose_secret)
    }

    pub(crate) fn sign(&self, hmac: Hmac, message: &[&[u8]]) -> Result<String, Invalid> {
        let digest = hmac.digest(self.signing.expose_secret(), message);
        Ok(hmac.encoding.encode(&digest.ok_or_else(|| Invalid::new("the secret is no HMAC key"))?))
    }

    /// One signature for each secret.
    pub(super) fn sign_with_each(&self, hmac: Hmac, message: &[&[u8]]) -> Vec<String> {
        let digests = self.keys().filter_map(|key| hmac.digest(key, message));
        digests.map(|digest| hmac.encoding.encode(&digest)).collect()
    }

    /// Any offered signature may match any secret. The message is hashed once for each secret,
    /// however many are offered.
    pub(crate) fn verify<'a>(
        &self,
        hmac: Hmac,
        message: &[&[u8]],
        offered: impl IntoIterator<Item = &'a str>,
    ) -> Result<(), SignatureError> {
        let expected: Vec<_> = self.keys().filter_map(|key| hmac.digest(key, message)).collect();
        let mut offered = offered.into_iter().filter_map(|text| hmac.encoding.decode(text));
        let matches = offered.any(|one| expected.iter().any(|digest| digest.ct_eq(&one).into()));
        matches.then_some(()).ok_or(SignatureError::NoMatch)
    }

    /// Compares hashes, so that not even a secret's length shows in the time taken.
    pub(super) fn contains(&self, offered: &[u8]) -> bool {
        let offered = Sha256::digest(offered);
        self.keys().any(|key| Sha256::digest(key).as_slice().ct_eq(&offered).into())
    }

    /// For the schemes that send the secret itself.
    pub(super) fn expose_first(&self) -> &[u8] {
        self.signing.expose_secret()
    }
}
