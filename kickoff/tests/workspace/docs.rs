//! The manual's commands run, and its tables name everything.

use std::path::Path;

use crate::world::*;

fn page(name: &str) -> String {
    read(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name))
}

#[test]
fn the_manuals_commands_work() {
    for name in ["docs/cleanup.md", "docs/command.md", "docs/workspaces.md", "docs/settings.md", "docs/setup.md"] {
        let (w, text) = (World::new(), page(name));
        let blocks = text.split("```sh\n").skip(1).filter_map(|block| block.split("```").next());
        let commands: Vec<_> = blocks.flat_map(str::lines).filter(|line| line.starts_with("kickoff ")).collect();
        let kickoff =
            format!("kickoff() {{ '{}' --state-dir \"$ROOT/state\" \"$@\"; }}", env!("CARGO_BIN_EXE_kickoff"));
        assert_ne!(w.sh(&w.project, &format!("{kickoff}\n{}", commands.join("\n"))), "", "{name}");
    }
}

#[test]
fn the_manuals_project_file_is_read_as_it_says() {
    let text = page("docs/settings.md");
    let w = World::with(&[("t3.json", text.split("```jsonc\n").nth(1).unwrap().split("```").next().unwrap())]);
    let items = w.kickoff.review_project_file(&w.context()).unwrap().items;
    assert_eq!(
        items.iter().map(|item| item.content.as_str()).collect::<Vec<_>>(),
        ["npm ci", "Read CONTRIBUTING.md first."]
    );
}

#[test]
fn the_manual_names_every_setting() {
    let (w, text) = (World::new(), page("docs/settings.md"));
    for setting in w.kickoff.settings(&w.context()).unwrap() {
        assert!(text.contains(&format!("`{}`", setting.key)), "{}", setting.key);
    }
}

#[test]
fn each_folder_uses_only_those_above_it_in_the_architectures_table() {
    let text = page("docs/architecture.md");
    let folders: Vec<_> =
        text.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("/` |")).map(|row| row.0).collect();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let on_disk =
        source.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.join("mod.rs").exists());
    assert_eq!(on_disk.count(), folders.len());

    let paths = regex_lite::Regex::new(r"(?m)^\s*(?:pub\S* )?use crate::[^;]*;|crate::\w+::").unwrap();
    let mut faults = Vec::new();
    for (rank, folder) in folders.iter().enumerate() {
        let files = walkdir::WalkDir::new(source.join(folder)).into_iter().map(|entry| entry.unwrap().into_path());
        for file in files.filter(|file| file.is_file()) {
            let code =
                read(&file).lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
            let is_used = |later: &&&str| {
                let name = format!("{later}::");
                paths.find_iter(&code).any(|path| {
                    path.as_str().split([' ', '{']).any(|part| part.trim_start_matches("crate::").starts_with(&name))
                })
            };
            faults.extend(
                folders[rank + 1..].iter().filter(is_used).map(|later| format!("{} uses {later}", file.display())),
            );
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn every_link_in_the_manual_leads_to_a_page_and_a_heading() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let docs = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let links = regex_lite::Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let mut broken = Vec::new();
    for page in docs.filter(|path| path.is_file()).chain(["README.md", "CHANGELOG.md"].map(|name| root.join(name))) {
        for link in links.captures_iter(&read(&page)) {
            let target = if link[1].is_empty() { page.clone() } else { page.with_file_name("").join(&link[1]) };
            let has_heading = |anchor: regex_lite::Match| {
                let slug = |line: &str| {
                    line.trim_start_matches('#')
                        .trim()
                        .to_lowercase()
                        .replace(|letter: char| !letter.is_alphanumeric() && !" -".contains(letter), "")
                };
                read(&target)
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line).replace(' ', "-") == anchor.as_str())
            };
            if !target.exists() || !link.get(2).is_none_or(has_heading) {
                broken.push(format!("{}: {}", page.display(), &link[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
