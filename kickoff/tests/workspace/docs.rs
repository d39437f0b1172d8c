//! The manual's commands run, and its tables name everything.

use std::path::Path;

use crate::world::*;

fn page(name: &str) -> String {
    read(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name))
}

#[test]
fn the_manuals_commands_work() {
    for name in ["README.md", "docs/command.md", "docs/workspaces.md", "docs/settings.md", "docs/setup.md"] {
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
