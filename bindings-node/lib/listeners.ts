// Calling the host's listeners, whose faults must not stop Kickoff's work.

import { invalid } from "./shared/error.js";
import { optionsOf } from "./shared/wire.js";

export type Listener<T> = ((value: T) => unknown) | null | undefined;

/** Wraps the option `name`. The first time that it throws or rejects, that is a process warning. */
export function safely<T>(name: string, listener: Listener<T>): (value: T) => void {
  if (listener != null && typeof listener !== "function") throw invalid(`The option \`${name}\` is no function.`);
  let warned = false;
  const warnOnce = (cause: unknown): void => {
    if (!warned) warn(`An ${name} listener threw. Kickoff goes on.`, cause);
    warned = true;
  };
  return (value) => {
    try {
      const result = listener?.(value);
      if (result instanceof Promise) result.catch(warnOnce);
    } catch (error) {
      warnOnce(error);
    }
  };
}

export function warn(message: string, cause: unknown): void {
  process.emitWarning(message, { type: "KickoffWarning", detail: cause instanceof Error ? cause.stack : undefined });
}

/** Refuses a misspelt option of a call that is written in TypeScript. Rust does the same for the others. */
export function checked<T extends object>(options: T, names: (keyof T & string)[]): T {
  const unknown = Object.keys(optionsOf(options)).find((name) => !(names as string[]).includes(name));
  if (unknown === undefined) return options ?? ({} as T);
  throw invalid(`There is no option \`${unknown.slice(0, 80)}\`. This call takes: ${names.join(", ")}.`);
}
