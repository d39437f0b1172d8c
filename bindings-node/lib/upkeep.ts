// Upkeep in the background: replacing a claimed spare, and deleting the files of removed worktrees.

import type { Context } from "./generated/types.js";
import { warn } from "./listeners.js";
import type { KickoffError } from "./shared/error.js";

/** Runs one upkeep at a time for each project. One that is asked for meanwhile runs after it. */
export class BackgroundUpkeep {
  readonly #run: (context: Context) => Promise<unknown>;
  /** The projects whose upkeep is running, each with the context of the next run if one is due. */
  readonly #running = new Map<Context["project"], Context | undefined>();

  constructor(run: (context: Context) => Promise<unknown>) {
    this.#run = run;
  }

  request(context: Context): void {
    if (this.#running.has(context.project)) this.#running.set(context.project, context);
    else void this.#repeat(context);
  }

  async #repeat(first: Context): Promise<void> {
    const { project } = first;
    for (let next: Context | undefined = first; next; next = this.#running.get(project)) {
      this.#running.set(project, undefined);
      await this.#run(next).catch((error: KickoffError) => {
        if (error.code !== "Cancelled") warn("Upkeep failed. The next gc does what it left.", error);
      });
    }
    this.#running.delete(project);
  }
}
