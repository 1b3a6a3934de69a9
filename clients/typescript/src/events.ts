import { Webhook, WebhookVerificationError } from "standardwebhooks";
import { InvalidEvent } from "./errors.js";
import { decode } from "./json.js";
import type { Schemas } from "./types.js";

/** Types can be added, so give a `switch` on `type` a default. `id` is the same on every try. */
export type VerifiedEvent = Schemas["EventBody"] & { id: string };

/** Takes the body exactly as it arrived. Throws `InvalidEvent` if it is forged or stale. */
export function verifyEvent(
  secret: string,
  body: string | Uint8Array,
  headers: Headers | Record<string, string | string[] | undefined>,
): VerifiedEvent {
  const entries = isHeaders(headers) ? [...headers] : Object.entries(headers);
  const byName = Object.fromEntries(
    entries.map(([name, value]) => [name.toLowerCase(), String(value ?? "")]),
  );
  try {
    // The library's own parsing would round large numbers.
    new Webhook(secret).verify(body, byName, { jsonParse: false });
  } catch (error) {
    throw error instanceof WebhookVerificationError ? new InvalidEvent(error.message) : error;
  }
  const text = typeof body === "string" ? body : new TextDecoder().decode(body);
  return { ...(decode(text) as Schemas["EventBody"]), id: byName["webhook-id"] as string };
}

// Frameworks bring classes of their own, which `instanceof` would miss.
function isHeaders(headers: object): headers is Headers {
  return Symbol.iterator in headers;
}
