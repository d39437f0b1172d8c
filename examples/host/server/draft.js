// Working ahead of Send. All tabs share one open draft, since they are about one project.

/** Long before this, an idle draft stops connecting by itself. */
const IDLE_MS = 60 * 60_000;

/**
 * Gives the function to call whenever the user is at a draft. A tab may go without a word, so it is time that closes it.
 * @param {import("t3-kickoff").Kickoff} kickoff
 * @param {string} project
 */
export function sharedDraft(kickoff, project) {
  /** @type {Promise<import("t3-kickoff").OpenDraft | undefined> | undefined} */
  let opened;
  /** @type {NodeJS.Timeout | undefined} */
  let timer;

  async function close() {
    const closing = opened;
    opened = undefined;
    await (await closing)?.close();
  }

  return async function markActive() {
    clearTimeout(timer);
    timer = setTimeout(close, IDLE_MS).unref();
    // The plan shows whatever makes this fail, and the next call tries again.
    opened ??= kickoff.openDraft({ project }).catch(() => void close());
    (await opened)?.markActive();
  };
}
