/**
 * The WebAssembly module, gzipped and in base64. scripts/client.mjs writes it. A server's compression would do much less
 * for the base64 of the plain module.
 */
declare const base64: string;
export default base64;
