// The page's only way to the host.

/** @import { ErrorData, PromptChange, PromptState } from "t3-kickoff" */
/** @typedef {ReturnType<typeof import("../server/calls.js").createCalls>} Calls */
/** @template {keyof Calls} Name @typedef {Awaited<ReturnType<Calls[Name]>>} Answer */

const token = new URLSearchParams(location.search).get("token");

/** @param {string} path @param {object} [body] @param {AbortSignal} [signal] */
async function request(path, body, signal) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers,
    body: JSON.stringify(body),
    signal,
  }).catch((cause) => Promise.reject(new Error("The host does not answer.", { cause })));
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(), answer.error);
  return answer;
}

/**
 * @template {keyof Calls} Name
 * @param {Name} name
 * @param {Parameters<Calls[Name]>[0]} [options]
 * @param {AbortSignal} [signal]
 * @returns {Promise<Answer<Name>>}
 */
export const call = (name, options, signal) => request(`/api/${name}`, options ?? {}, signal);

/** Reads the prompt, or changes it. @param {PromptChange} [change] @returns {Promise<PromptState>} */
export const promptRoute = (change) => request("/api/t3x/kickoff-prompt", change);

/** @param {unknown} thrown @returns {Pick<ErrorData, "message"> & Partial<ErrorData>} */
export const errorOf = (thrown) => /** @type {Error} */ (thrown);

/** Guards against answers that arrive out of order: each check is true until the next is taken. */
export function latest() {
  let count = 0;
  return () => {
    const mine = ++count;
    return () => mine === count;
  };
}
