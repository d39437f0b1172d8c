//! With the real package managers, a warm start gives what a cold one does after each kind of change.
//!
//! `tests/run managers` installs them and runs these tests. Every dependency is local, so nothing is downloaded.

use std::path::Path;

use kickoff::workspace::Decision;
use serde_json::json;

use crate::{npm::*, world::*};

struct Project {
    w: World,
    /// Brings the lockfile up to date.
    lock: &'static str,
    /// Prints what the project's code gets from its dependencies.
    probe: &'static str,
}

impl Project {
    /// Has a teammate push files, with the lockfile that they call for.
    fn push(&self, files: Files) {
        files.iter().for_each(|(name, text)| write(self.w.teammate.join(name), text));
        self.w.sh(&self.w.teammate, self.lock);
        self.w.push(&[]);
    }

    fn approve(&self) {
        self.w.sh(&self.w.project, "git pull -q");
        decide_all(&self.w, &self.w.context(), Decision::Approved);
    }

    /// Warms, makes a change, and starts warm and then cold. Answers with what both give, and whether the warm start
    /// had to install.
    fn after(&mut self, name: &str, change: impl FnOnce(&mut Self)) -> (String, bool) {
        let spare = warm(&self.w);
        change(self);
        let w = &self.w;
        let (warm, cold) = (w.start(name), w.start(&format!("cold {name}")));
        assert_eq!((&warm.path, cold.warm), (&spare, false), "{name}");
        let describe = |path: &Path| {
            let names = "find . -name .git -prune -o -name __pycache__ -prune -o -print | sort; git status --porcelain";
            (w.sh(path, self.probe), w.sh(path, names))
        };
        let found = describe(&warm.path);
        assert_eq!(found, describe(&cold.path), "{name}");
        let log = w.state.join("t3x-kickoff/logs").join(spare.file_name().unwrap()).with_extension("log");
        let installs = read(log).lines().filter(|line| line.starts_with("== ")).count();
        for workspace in [warm, cold] {
            assert_eq!(w.kickoff.remove(&workspace.thread_id, &w.context()).unwrap().salvage, None);
        }
        (found.0, installs > 1)
    }
}

/// As Prisma's does, this install script of a dependency reads a file of the project.
const GENERATE: &str = "const fs = require('fs'), path = require('path');
    const root = __dirname.split(path.sep + 'node_modules')[0];
    const schema = fs.existsSync(root + '/db/schema') ? fs.readFileSync(root + '/db/schema', 'utf8') : '';
    fs.rmSync('client.json', {force: true});
    fs.writeFileSync('client.json', JSON.stringify(schema + (process.env.PRISMA_ENGINE ?? '')));";

fn javascript(lock: &'static str, more: Files) {
    let probe = "node -p \"[require('./src/a.js'), require('orm/package.json').version, require('orm/client.json'),
        ...fs.readdirSync('packages').map(name => require('./packages/' + name))].join(' ')\"";
    let mut project = Project { w: World::new(), lock, probe };
    for version in ["1.0.0", "2.0.0"] {
        let package = project.w.root.join("orm/package");
        let manifest = json!({"name": "orm", "version": version, "scripts": {"postinstall": "node generate.js"}});
        write(package.join("package.json"), &manifest.to_string());
        write(package.join("generate.js"), GENERATE);
        project
            .w
            .sh(&project.w.teammate, &format!("mkdir -p vendor; tar -czf vendor/orm-{version}.tgz -C ../orm package"));
    }
    let dependencies = |version: &str| json!({"orm": format!("file:vendor/orm-{version}.tgz")});
    let manifest = |version: &str| {
        let (workspaces, trusted) = (["packages/*"], ["orm"]);
        json!({"name": "app", "private": true, "workspaces": workspaces, "trustedDependencies": trusted, "dependencies": dependencies(version)}).to_string()
    };
    let package = |name: &str| json!({"name": name, "version": "1.0.0"}).to_string();
    let files: Files = &[
        (".gitignore", "node_modules\n"),
        ("package.json", &manifest("1.0.0")),
        ("db/schema", "User"),
        ("src/a.js", "module.exports = 'one'"),
        ("packages/a/package.json", &package("a")),
        ("packages/a/index.js", "module.exports = 'a'"),
    ];
    project.push(&[files, more].concat());
    project.approve();

    let mut after = |name: &str, files: Files| project.after(name, |project| project.push(files));
    assert_eq!(after("source", &[("src/a.js", "module.exports = 'two'")]), ("two 1.0.0 User a".into(), false));
    assert_eq!(after("lockfile", &[("package.json", &manifest("2.0.0"))]), ("two 2.0.0 User a".into(), true));
    let new: Files = &[("packages/b/package.json", &package("b")), ("packages/b/index.js", "module.exports = 'b'")];
    assert_eq!(after("package", new), ("two 2.0.0 User a b".into(), true));
    assert_eq!(after("schema", &[("db/schema", "User,Post")]), ("two 2.0.0 User,Post a b".into(), true));
    let variable = project.after("variable", |project| inherit(&mut project.w, &[("PRISMA_ENGINE", "+binary")]));
    assert_eq!(variable, ("two 2.0.0 User,Post+binary a b".into(), true));
}

#[test]
#[ignore = "needs npm"]
fn npm() {
    javascript(
        "npm install --package-lock-only",
        &[(".npmrc", "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n")],
    );
}

#[test]
#[ignore = "needs pnpm"]
fn pnpm() {
    // With its cache of side effects, pnpm itself would skip the script in a cold start.
    let settings =
        "packages: [packages/*]\ndangerouslyAllowAllBuilds: true\nsideEffectsCache: false\nupdateNotifier: false\n";
    javascript("pnpm install --lockfile-only", &[("pnpm-workspace.yaml", settings)]);
}

#[test]
#[ignore = "needs yarn"]
fn yarn() {
    javascript("yarn install --ignore-scripts", &[(".yarnrc", "disable-self-update-check true\n")]);
}

#[test]
#[ignore = "needs bun"]
fn bun() {
    javascript("bun install --lockfile-only", &[]);
}

/// A build backend with no dependencies. Its wheel holds a module made from `db/schema`.
const BACKEND: &str = r#"import pathlib, tomllib, zipfile

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    project = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]
    name, version = project["name"], project["version"]
    schema = pathlib.Path("../../db/schema").read_text()
    info, file = f"{name}-{version}.dist-info", f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(pathlib.Path(wheel_directory, file), "w") as wheel:
        wheel.writestr(f"{name}.py", f"VALUE = {name + version + schema!r}")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
    return file

build_editable = build_wheel
"#;

#[test]
#[ignore = "needs uv and two versions of Python"]
fn uv() {
    let probe = ".venv/bin/python -B -c \"import importlib, os, sys
print(open('src/a.py').read(), sys.version_info[1], *[importlib.import_module(it).VALUE for it in sorted(os.listdir('packages'))])\"";
    let mut project = Project { w: World::new(), lock: "uv lock", probe };
    inherit(&mut project.w, &[("UV_PYTHON", "3.12")]);
    let root = |names: &[&str]| {
        let sources: String = names.iter().map(|name| format!("{name} = {{ workspace = true }}\n")).collect();
        format!(
            "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.11'\ndependencies = {names:?}\n\
             [tool.uv]\noffline = true\n[tool.uv.workspace]\nmembers = ['packages/*']\n[tool.uv.sources]\n{sources}"
        )
    };
    let package = |name: &str, version: u8| {
        format!(
            "[project]\nname = '{name}'\nversion = '{version}'\n\
             [build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n"
        )
    };
    project.push(&[
        (".gitignore", ".venv\n__pycache__\n"),
        ("pyproject.toml", &root(&["a"])),
        ("db/schema", "User"),
        ("src/a.py", "one"),
        ("packages/a/pyproject.toml", &package("a", 1)),
        ("packages/a/backend.py", BACKEND),
    ]);
    project.approve();

    let mut after = |name: &str, files: Files| project.after(name, |project| project.push(files));
    assert_eq!(after("source", &[("src/a.py", "two")]), ("two 12 a1User".into(), false));
    assert_eq!(after("lockfile", &[("packages/a/pyproject.toml", &package("a", 2))]), ("two 12 a2User".into(), true));
    let new: Files = &[
        ("pyproject.toml", &root(&["a", "b"])),
        ("packages/b/pyproject.toml", &package("b", 1)),
        ("packages/b/backend.py", BACKEND),
    ];
    assert_eq!(after("package", new), ("two 12 a2User b1User".into(), true));
    assert_eq!(after("schema", &[("db/schema", "Post")]), ("two 12 a2Post b1Post".into(), true));
    let variable = project.after("variable", |project| inherit(&mut project.w, &[("UV_PYTHON", "3.13")]));
    assert_eq!(variable, ("two 13 a2Post b1Post".into(), true));
}
