export type { BatchResult, Rejected, Unsettled } from "./batch.js";
export type { BufferOptions, Unpaid, UsageBuffer } from "./buffer.js";
export { Client } from "./client.js";
export {
  BufferFull,
  InvalidEvent,
  MeterDeclined,
  Refused,
  Unavailable,
  UnknownOutcome,
  UnsettledUsage,
} from "./errors.js";
export { type VerifiedEvent, verifyEvent } from "./events.js";
export type { Meter, Metered, Terms } from "./meter.js";
export type { Declined, Outcome, Succeeded } from "./outcomes.js";
export type { Options } from "./transport.js";
export type {
  BatchOperation,
  Body,
  Item,
  Keyed,
  Problem,
  Query,
  Reply,
  Schemas,
  Usage,
} from "./types.js";
