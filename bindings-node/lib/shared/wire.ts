// Values cross to Rust and back as JSON.

import type { ErrorData } from "../generated/types.js";
import { invalid, KickoffError, LONE_SURROGATE } from "./error.js";

const MAX_DEPTH = 100;

/** Also true of an object literal from another context, such as a test runner's. */
export function isPlain(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export function optionsOf(options: unknown = {}): Record<string, unknown> {
  if (isPlain(options)) return options;
  throw invalid("Give the options as one plain object.");
}

function isWellFormed(text: string): boolean {
  return text.isWellFormed?.() ?? text.search(LONE_SURROGATE) < 0;
}

/** Finds a value that `JSON.stringify` would silently drop or change, and leaves its place in `path`. */
function flawIn(value: unknown, path: (string | number)[]): string | undefined {
  if (value === null || typeof value === "boolean" || value instanceof KickoffError) return;
  if (typeof value === "string") return isWellFormed(value) ? undefined : "has half of a surrogate pair";
  if (typeof value === "number") return Number.isFinite(value) ? undefined : `is ${value}`;
  if (typeof value !== "object") return `is of type ${typeof value}`;
  if (path.length > MAX_DEPTH) return "is nested too deeply, or in itself";
  const isArray = Array.isArray(value);
  if (!isArray && !isPlain(value)) return `is an instance of ${value.constructor?.name}`;
  for (const key of isArray ? value.keys() : Object.keys(value)) {
    const item = (value as Record<string, unknown>)[key];
    if (item === undefined && !isArray) continue;
    path.push(key);
    const flaw = flawIn(item, path);
    if (flaw) return flaw;
    path.pop();
  }
  return;
}

export function encode(given: unknown): string {
  const options = optionsOf(given);
  const path: (string | number)[] = [];
  const flaw = flawIn(options, path);
  if (flaw) throw invalid(`The option \`${path.join(".").slice(0, 200)}\` is not valid: it ${flaw}.`);
  return JSON.stringify(options);
}

export function decode<T>(answer: string): T {
  const outcome: { Ok: T } | { Err: ErrorData } = JSON.parse(answer);
  if ("Err" in outcome) throw new KickoffError(outcome.Err);
  return outcome.Ok;
}
