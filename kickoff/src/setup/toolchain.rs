//! The programs and variables that a step runs with, as one digest.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    path::{Path, PathBuf},
};

use crate::{
    files::{modified_ns, real_path},
    process::Environment,
    stamp,
};

/// What package managers and their install scripts start, whatever the command says.
const PROGRAMS: &str = "node npm pnpm yarn bun vp python python3 uv poetry ruby bundle php composer cc c++ make";

/// A variable counts if its name starts with one of these, in upper or lower case.
const PREFIXES: &str = "NODE_ NPM_CONFIG_ PNPM_ YARN_ BUN_ COREPACK_ VP_ VITE_PLUS_ VOLTA_ UV_ PYTHON PYENV_ PIP_ POETRY_ \
    BUNDLE_ GEM_ RUBY RBENV_ COMPOSER PHP ASDF_ MISE_ CARGO_ RUSTFLAGS RUSTUP_ CGO_ CMAKE_ PKG_CONFIG PRISMA_ HUSKY \
    PLAYWRIGHT_ PUPPETEER_ CYPRESS_ ELECTRON_ SHARP_ SETUPTOOLS_";

/// These count too.
const NAMES: &str = "CI HOME VIRTUAL_ENV CONDA_PREFIX JAVA_HOME CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS ARCHFLAGS SDKROOT \
    MACOSX_DEPLOYMENT_TARGET LD_LIBRARY_PATH GOFLAGS GOOS GOARCH GOTOOLCHAIN RAILS_ENV";

/// Words of a longer command are not looked up as programs.
const MOST_WORDS: usize = 200;

/// A digest of the toolchain variables, the variables that `command` names, and the programs that it may start.
pub(super) fn digest(shell: &str, command: &str, environment: &Environment) -> String {
    let words =
        |is_part: fn(char) -> bool| command.split(move |letter: char| !letter.is_alphanumeric() && !is_part(letter));
    let named: BTreeSet<_> = words(|letter| letter == '_').collect();
    let counts = |name: &str| {
        let upper = name.to_ascii_uppercase();
        (named.contains(name) && !matches!(name, "_" | "PWD" | "T3CODE_THREAD_ID" | "KICKOFF_PORT"))
            || NAMES.split(' ').any(|known| known == upper)
            || PREFIXES.split(' ').any(|prefix| upper.starts_with(prefix))
    };
    let variables: BTreeMap<_, _> =
        environment.variables().filter(|(name, _)| name.to_str().is_some_and(counts)).collect();
    let mut parts: Vec<OsString> =
        variables.into_iter().flat_map(|(name, value)| [name.into(), value.into()]).collect();

    parts.extend(search_folders(environment).map(OsString::from));

    // A program with a relative path is a file of the worktree, whose reads are observed.
    let is_program = |word: &&str| !word.is_empty() && (!word.contains('/') || word.starts_with('/'));
    let own = words(|letter| "_-+./".contains(letter)).filter(is_program).take(MOST_WORDS);
    for name in PROGRAMS.split(' ').chain([shell]).chain(own).collect::<BTreeSet<_>>() {
        parts.extend(describe_program(name, environment));
    }
    stamp::digest(parts.iter().map(|part| part.as_encoded_bytes()))
}

/// Where `PATH` really leads. Its text says less: some version managers give each terminal a link of its own.
fn search_folders(environment: &Environment) -> impl Iterator<Item = PathBuf> {
    let (path, mut seen) = (environment.absolute_path_entries().unwrap_or_default(), BTreeSet::new());
    let real: Vec<_> = std::env::split_paths(&path).filter_map(|folder| real_path(folder).ok()).collect();
    real.into_iter().filter(move |folder| {
        seen.insert(folder.clone()) && folder.read_dir().is_ok_and(|mut listing| listing.next().is_some())
    })
}

/// Where the program really is, and what an upgrade in place changes.
fn describe_program(name: &str, environment: &Environment) -> Option<OsString> {
    let program =
        if Path::new(name).is_absolute() { which::which(name).ok()? } else { environment.find_program(name)? };
    let program = real_path(program).ok()?;
    let file = program.metadata().ok()?;
    let mut description = program.into_os_string();
    description.push(format!(" {name} {} {}", file.len(), modified_ns(&file)));
    Some(description)
}
