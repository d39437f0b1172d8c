//! What Kickoff knows about package managers.

use std::path::Path;

/// Each manager, and the subcommands with which it installs what the project lists. `yarn` needs none.
const INSTALLS: [(&str, &[&str]); 9] = [
    ("npm", &["ci", "clean-install", "install", "i"]),
    ("pnpm", &["install", "i", "ci"]),
    ("yarn", &["install"]),
    ("bun", &["install", "i", "ci"]),
    ("vp", &["install", "i"]),
    ("uv", &["sync"]),
    ("poetry", &["install", "sync"]),
    ("bundle", &["install"]),
    ("composer", &["install", "i"]),
];

/// Options that take no value and name no other place. So does any that starts with `--no-`.
const SWITCHES: &str = "-f -n -o -q -r -s -v -D -P --all-extras --all-groups --all-packages --ansi --audit \
    --check-cache --check-files --classmap-authoritative --color --compile --compile-bytecode --deployment --dev \
    --engine-strict --exact --force --foreground-scripts --frozen --frozen-lockfile --fund --ignore-engines \
    --ignore-optional --ignore-platform-reqs --ignore-scripts --immutable --immutable-cache --include-workspace-root \
    --inexact --inline-builds --legacy-peer-deps --local --locked --managed-python --non-interactive --offline \
    --only-dev --optimize-autoloader --prefer-dist --prefer-frozen-lockfile --prefer-offline --prefer-online \
    --prefer-source --prod --production --progress --pure-lockfile --quiet --recursive --shamefully-hoist --silent \
    --strict-peer-dependencies --strict-peer-deps --sync --verbose --workspaces";

/// Options that take a value, and name no other place.
const OPTIONS_WITH_VALUE: &str = "-E -j --child-concurrency --config.confirmModulesPurge --extra --extras --filter \
    --group --include --jobs --link-mode --linker --loglevel --mode --network-concurrency --network-timeout \
    --no-extra --no-group --omit --only --only-group --python --reporter --retry --with --without";

/// Files by which a manager finds the packages of a workspace.
const MANIFESTS: [&str; 5] = ["package.json", "package.yaml", "pyproject.toml", "composer.json", "Gemfile"];

/// Each lockfile and its manager. Of two that lock the same manifest, the earlier counts unless the project names
/// the other's manager: an npm lockfile beside another is usually left over.
pub(super) const LOCKFILES: [Lockfile; 10] = [
    Lockfile::new("pnpm-lock.yaml", "package.json", "pnpm", "pnpm install --frozen-lockfile"),
    Lockfile::new("bun.lock", "package.json", "bun", "bun install --frozen-lockfile"),
    Lockfile::new("bun.lockb", "package.json", "bun", "bun install --frozen-lockfile"),
    Lockfile::new("yarn.lock", "package.json", "yarn", "yarn install --frozen-lockfile"),
    Lockfile::new("npm-shrinkwrap.json", "package.json", "npm", "npm ci"),
    Lockfile::new("package-lock.json", "package.json", "npm", "npm ci"),
    // `--frozen` would install a lockfile that is behind `pyproject.toml`, and say nothing.
    Lockfile::new("uv.lock", "pyproject.toml", "uv", "uv sync --locked"),
    Lockfile::new("poetry.lock", "pyproject.toml", "poetry", "poetry install --no-interaction"),
    Lockfile::new("Gemfile.lock", "Gemfile", "bundle", "bundle install"),
    Lockfile::new("composer.lock", "composer.json", "composer", "composer install --no-interaction"),
];

#[derive(Debug, Clone, Copy)]
pub(super) struct Lockfile {
    pub name: &'static str,
    pub manifest: &'static str,
    pub manager: &'static str,
    /// Installs what the lockfile says, and does not rewrite it.
    pub install: &'static str,
}

impl Lockfile {
    const fn new(name: &'static str, manifest: &'static str, manager: &'static str, install: &'static str) -> Self {
        Self { name, manifest, manager, install }
    }
}

/// Whether the words install the project's own dependencies, in place. An option that is not known means no.
pub(super) fn is_plain_install(words: &[&str]) -> bool {
    let [manager, arguments @ ..] = words.strip_prefix(&["corepack"]).unwrap_or(words) else { return false };
    let Some((_, subcommands)) = INSTALLS.iter().find(|(name, _)| name == manager) else { return false };
    let among = |options: &str, name: &str| options.split(' ').any(|option| option == name);
    let (mut arguments, mut others) = (arguments.iter(), Vec::new());
    while let Some(argument) = arguments.next() {
        let (name, value) = argument.split_once('=').map_or((*argument, None), |(name, value)| (name, Some(value)));
        if among(OPTIONS_WITH_VALUE, name) {
            if value.is_none() && arguments.next().is_none_or(|value| value.starts_with('-')) {
                return false;
            }
        } else if !(among(SWITCHES, name) || name.starts_with("--no-")) {
            others.push(*argument);
        }
    }
    match others[..] {
        [] => *manager == "yarn" && !words.contains(&"-v"),
        [subcommand] => subcommands.contains(&subcommand),
        _ => false,
    }
}

/// Whether a command names a manager that keeps its virtualenv in the user's home, under the project's path.
pub(super) fn installs_outside(command: &str) -> bool {
    command.split(|letter: char| !letter.is_alphanumeric()).any(|word| ["poetry", "pipenv", "hatch"].contains(&word))
}

pub(super) fn is_manifest(path: &Path) -> bool {
    MANIFESTS.iter().any(|name| path.ends_with(name))
}

pub(crate) fn is_lockfile(path: &Path) -> bool {
    LOCKFILES.iter().any(|lockfile| path.ends_with(lockfile.name))
}
