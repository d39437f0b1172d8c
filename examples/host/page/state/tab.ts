// What belongs to one tab, and outlives a reload.

import { computed, effect, signal } from "@preact/signals";

export const same = (one: unknown, other: unknown): boolean => JSON.stringify(one) === JSON.stringify(other);

/** A map that components follow. With a `name`, it is kept in the tab's session storage. */
export class TabMap<Value> {
  readonly #entries = signal(new Map<string, Value>());

  constructor(name?: string) {
    if (!name) return;
    this.#entries.value = new Map(JSON.parse(sessionStorage.getItem(name) ?? "[]"));
    effect(() => {
      try {
        sessionStorage.setItem(name, JSON.stringify([...this.#entries.value]));
      } catch {
        // The storage is full. An older copy must not come back, so the browser asks before a reload.
        sessionStorage.removeItem(name);
        addEventListener("beforeunload", askFirst);
        return () => removeEventListener("beforeunload", askFirst);
      }
    });
    function askFirst(event: Event): void {
      event.preventDefault();
    }
  }

  keys(): string[] {
    return [...this.#entries.value.keys()];
  }

  get(key: string): Value | undefined {
    return this.#entries.value.get(key);
  }

  set(key: string, value: Value): void {
    this.#entries.value = new Map(this.#entries.peek()).set(key, value);
  }

  delete(key: string): void {
    const entries = new Map(this.#entries.peek());
    if (entries.delete(key)) this.#entries.value = entries;
  }
}

const hash = signal(location.hash);
addEventListener("hashchange", () => {
  hash.value = location.hash;
});

/** The view that the address names. */
export const place = computed(() => hash.value || "#new");

export const threadPlace = (threadId: string): string => `#${new URLSearchParams({ thread: threadId })}`;

export function go(to: string): void {
  location.hash = hash.value = to;
}
