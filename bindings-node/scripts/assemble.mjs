// node scripts/assemble.mjs BINARIES OUT: packs a release, which is one package for each binary and a main one with none.
// BINARIES has each platform's addon and command: kickoff.PLATFORM.node and kickoff.PLATFORM.command.

import { execSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { NapiCli } from "@napi-rs/cli";

const source = fileURLToPath(new URL("..", import.meta.url));
const [binaries, out] = process.argv.slice(2).map((path) => resolve(path));
if (!binaries || !out) throw new Error("Give the folder of the binaries, and one for the tarballs.");
const { scripts: _, devDependencies: __, ...main } = JSON.parse(readFileSync(join(source, "package.json"), "utf8"));
const folders = join(out, "folders");

// npm's provenance must name the repository that the workflow runs in.
const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: name } = process.env;
const origin = server && name ? { repository: { type: "git", url: `git+${server}/${name}.git` } } : {};

/**
 * @param {string} folder
 * @param {object} manifest
 */
function pack(folder, manifest) {
  writeFileSync(join(folder, "package.json"), JSON.stringify({ ...manifest, ...origin }, null, 2));
  cpSync(join(source, "../LICENSE"), join(folder, "LICENSE"));
  // Through a shell, since on Windows npm is a batch file.
  execSync("npm pack --pack-destination ../..", { cwd: folder, stdio: "inherit" });
}

mkdirSync(folders, { recursive: true });
cpSync(join(source, "package.json"), join(out, "package.json"));
await new NapiCli().createNpmDirs({ cwd: out, npmDir: folders });
const platforms = readdirSync(binaries).flatMap((name) => /^kickoff\.(.+)\.node$/.exec(name)?.[1] ?? []);
if (platforms.length === 0) throw new Error(`${binaries} has no binary.`);
for (const platform of platforms) {
  const folder = join(folders, platform);
  const [addon, command] = [`kickoff.${platform}.node`, platform.startsWith("win32") ? "kickoff.exe" : "kickoff"];
  cpSync(join(binaries, addon), join(folder, addon));
  cpSync(join(binaries, `kickoff.${platform}.command`), join(folder, command));
  // A workflow's artifacts lose their modes.
  chmodSync(join(folder, command), 0o755);
  const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  pack(folder, { ...manifest, files: [addon, command], preferUnplugged: true });
}

main.files = [...main.files.filter((/** @type {string} */ name) => !name.endsWith(".node")), "bin"];
main.bin = { kickoff: "bin/kickoff.js", [main.name]: "bin/kickoff.js" };
main.optionalDependencies = Object.fromEntries(platforms.map((platform) => [`${main.name}-${platform}`, main.version]));
for (const name of [...main.files, "README.md"])
  cpSync(join(source, name), join(folders, "main", name), { recursive: true });
pack(join(folders, "main"), main);
