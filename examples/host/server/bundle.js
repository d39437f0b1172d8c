// Bundles the page in memory at each start, so that no built copy can be out of date.

import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { getMimeType } from "hono/utils/mime";

/** Gives a function that answers a request for one of the page's files. */
export async function buildPage() {
  const { outputFiles } = await build({
    absWorkingDir: fileURLToPath(new URL("../page", import.meta.url)),
    entryPoints: ["index.html", "logo.svg", "style.css", "main.tsx"],
    loader: { ".html": "copy", ".svg": "copy", ".woff2": "file" },
    bundle: true,
    format: "esm",
    outdir: "out",
    write: false,
  });
  const files = new Map(outputFiles.map(({ path, contents }) => [basename(path), Uint8Array.from(contents)]));

  return (/** @type {string} */ name) =>
    new Response(files.get(name), {
      status: files.has(name) ? 200 : 404,
      headers: { "content-type": getMimeType(name) ?? "text/plain" },
    });
}
