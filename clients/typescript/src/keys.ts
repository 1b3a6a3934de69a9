const PRINTABLE_WITHOUT_COMMA = /^[\x20-\x2b\x2d-\x7e]+$/;
const CHANGED_IN_A_HEADER = /^ | $|^".*"$/;

/** Checked here because a header is trimmed and unquoted on its way, which would merge two keys. */
export function checkKey(key: unknown, maxLength = 255): string {
  if (
    typeof key !== "string" ||
    key.length > maxLength ||
    !PRINTABLE_WITHOUT_COMMA.test(key) ||
    CHANGED_IN_A_HEADER.test(key)
  ) {
    throw new TypeError(
      `key must be 1 to ${maxLength} printable ASCII characters, with no comma, ` +
        "and no spaces or quotes around them",
    );
  }
  return key;
}
