// What the page shows of a preparation.

import { stripVTControlCharacters } from "node:util";

/** Only the end of a long output is kept, without the codes for a terminal. @param {string} output */
export function readable(output) {
  const text = stripVTControlCharacters(output);
  return text.length > 60_000 ? `…${text.slice(-40_000).toWellFormed()}` : text;
}

/**
 * The stages and the log of a thread's latest preparation, from the package's replay of it.
 * @param {import("t3-kickoff").Kickoff} kickoff
 * @param {string} threadId
 */
export function progressOf(kickoff, threadId) {
  /** @type {Map<string, import("t3-kickoff").Progress>} */
  const stages = new Map();
  let [log, hasEnded] = ["", false];
  const stop = kickoff.watchProgress({
    threadId,
    onProgress(progress) {
      stages.set(progress.stage, progress);
      if (progress.line !== null) log += `${progress.line}\n`;
    },
    onEnd() {
      hasEnded = true;
    },
  });
  stop();
  return { stages: [...stages.values()], log: readable(log), hasEnded };
}
