// Builds what is missing, and starts the host.

import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

/** @param {string} folder @param {string} product @param {string} command */
function need(folder, product, command) {
  const cwd = new URL(folder, import.meta.url);
  if (!existsSync(new URL(product, cwd))) execSync(command, { cwd, stdio: ["ignore", process.stderr, "inherit"] });
}

need("../../bindings-node/", "dist/esm/client/index.js", "npm ci && npm run build");
need("./", "node_modules/esbuild", "npm ci");
await import("./server/main.js");
