// A client says what it wants of a thread. The project is the host's to name.

import { readRequest } from "t3-kickoff";

/** @typedef {Omit<import("t3-kickoff").ThreadRequest, "project">} ClientRequest */

/**
 * Checks a client's request. It may carry the account and device layers only, since the others can name programs.
 * @param {string} project
 * @param {ClientRequest} request
 */
export const threadRequest = (project, request) => readRequest({ json: JSON.stringify({ ...request, project }) });
