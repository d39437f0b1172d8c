// node scripts/assemble.mjs BINARIES OUT: packs a release, which is one package for each binary and a main one with none.

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { NapiCli } from "@napi-rs/cli";

const source = fileURLToPath(new URL("..", import.meta.url));
const [binaries, out] = process.argv.slice(2).map((path) => resolve(path));
if (!binaries || !out) throw new Error("Give the folder of the binaries, and one for the tarballs.");
const { scripts: _, devDependencies: __, ...main } = JSON.parse(readFileSync(join(source, "package.json"), "utf8"));
const folders = join(out, "folders");

/** @param {string} folder */
function pack(folder) {
  cpSync(join(source, "../LICENSE"), join(folder, "LICENSE"));
  execFileSync("npm", ["pack", folder], { cwd: out, stdio: "inherit" });
}

mkdirSync(folders, { recursive: true });
cpSync(join(source, "package.json"), join(out, "package.json"));
await new NapiCli().createNpmDirs({ cwd: out, npmDir: folders });
const platforms = readdirSync(binaries).flatMap((name) => /^kickoff\.(.+)\.node$/.exec(name)?.[1] ?? []);
if (platforms.length === 0) throw new Error(`${binaries} has no binary.`);
for (const platform of platforms) {
  cpSync(join(binaries, `kickoff.${platform}.node`), join(folders, platform, `kickoff.${platform}.node`));
  pack(join(folders, platform));
}

main.files = main.files.filter((/** @type {string} */ name) => !name.endsWith(".node"));
main.optionalDependencies = Object.fromEntries(platforms.map((platform) => [`${main.name}-${platform}`, main.version]));
for (const name of [...main.files, "README.md"])
  cpSync(join(source, name), join(folders, "main", name), { recursive: true });
writeFileSync(join(folders, "main/package.json"), JSON.stringify(main, null, 2));
pack(join(folders, "main"));
