use kickoff::{
    ErrorCode,
    prompt::{PromptPlaces, find_files, parse_file},
};

use crate::support::*;

#[test]
fn front_matter_and_closing_arguments_are_dropped_and_nothing_else() {
    for (file, text) in [
        ("---\ndescription: a: b\nargument-hint: [x] [y]\n---\n\nPlan.\n\n$ARGUMENTS\n", "Plan."),
        ("\u{feff}---\r\nname: k\r\n\r\n--- \r\nOne\r\nTwo: $ARGUMENTS", "One\nTwo:"),
        ("---\rname: k\r---\rOne\rTwo\r", "One\nTwo"),
        ("\n---\n---\n  indented", "  indented"),
        ("---\n# A comment\nDescription: {{ not yaml\n---\nPlan.\n---\nMore.", "Plan.\n---\nMore."),
        ("---\n\nProse between rules.\n\n---\nMore.", "---\n\nProse between rules.\n\n---\nMore."),
        ("---\nnever: closed\nPlan.", "---\nnever: closed\nPlan."),
        ("Use $ARGUMENTS well.", "Use $ARGUMENTS well."),
    ] {
        assert_eq!(parse_file(file).unwrap().text, text);
    }
    for prose in ["Never push.", "Important: never push.", "# Rules", "https://example.com", "Do this:\nname: it"] {
        let file = format!("---\n{prose}\n---\nReview it.");
        assert_eq!(parse_file(&file).unwrap().text, file);
    }
    assert_eq!(code(parse_file("---\na: b\n---\n$ARGUMENTS")), ErrorCode::InvalidInput);
}

#[test]
fn placeholders_are_reported_and_stay_text() {
    let world = World::new();
    let run = format!("!`touch {}`", world.path("ran").display());
    let text = format!("$1 $1 $ARGUMENTS[0] $FILE ${{input:name}} {{{{x}}}} {run} @docs/a.md, me@example.com, @all.");
    let import = world.import_prompt(&text, GLOBAL).unwrap();
    assert_eq!(
        import.imported.placeholders,
        ["$1", "$ARGUMENTS[0]", "$FILE", "${input:name}", "{{x}}", &run, "@docs/a.md"]
    );
    assert_eq!((import.prompt.text, import.imported.has_hidden_characters), (text, false));
    assert!(!world.path("ran").exists());
    assert!(parse_file("a\u{e0068}").unwrap().has_hidden_characters);
}

#[test]
fn the_users_own_files_are_found_before_the_projects() {
    let world = World::new();
    let names = [".claude/skills/kickoff/SKILL.md", "codex/prompts/kickoff.md", "p/.github/prompts/kickoff.prompt.md"];
    let paths = names.map(|name| world.write(name, "Plan."));
    let [home, codex_dir, project] = ["", "codex", "p"].map(|name| Some(world.path(name)));
    let found = find_files(&PromptPlaces { home, claude_dir: None, codex_dir, project });
    let expected = Vec::from_iter(paths.into_iter().zip([false, false, true]));
    assert_eq!(Vec::from_iter(found.into_iter().map(|file| (file.path, file.in_project))), expected);
}

#[test]
fn a_folder_is_imported_once_however_often_and_wherever_it_is_read() {
    let (world, other) = (World::new(), World::new());
    world.write("p/a.prompt.md", "---\nmode: agent\n---\nA\n");
    world.write("p/deep/b.TXT", "\u{feff}B\r\nB");
    world.write("p/skill/SKILL.md", "C");
    for passed_over in ["p/skill/reference.md", "p/.git/x.md", "p/._a.md", "p/picture.png"] {
        world.write(passed_over, "no prompt");
    }
    let broken = world.write("p/latin1.md", b"caf\xe9");

    let import = world.import_prompt_files(&world.path("p")).unwrap();
    let added = Vec::from_iter(import.added.iter().map(|prompt| (&*prompt.title, &*prompt.content)));
    assert_eq!(added, [("a", "A"), ("deep/b", "B\nB"), ("skill", "C")]);
    assert_eq!(Vec::from_iter(import.skipped.iter().map(|file| &file.path)), [&broken]);

    other.import_prompt_files(&world.path("p")).unwrap();
    world.edit(&import.added[0].id, "A, edited");
    world.remove_saved_prompt(&import.added[1].id).unwrap();
    world.sync(&other);
    assert_eq!(world.contents(), ["A, edited", "C"]);
    assert_eq!(world.import_prompt_files(&world.path("p")).unwrap().known, 2);
    assert_eq!(world.contents(), ["A, edited", "C", "B\nB"]);
    for path in [broken, world.path("missing")] {
        assert_eq!(code(world.import_prompt_files(&path)), ErrorCode::InvalidInput);
    }
}

fn import(world: &World, path: &str) -> (usize, usize, u32) {
    let report = world.import_prompt_files(&world.path(path)).unwrap();
    (report.added.len(), report.updated.len(), report.known)
}

#[test]
fn a_changed_file_updates_its_prompt_and_keeps_an_edit_of_the_users() {
    let world = World::new();
    let write =
        |text: &str| ["back", "front"].map(|it| world.write(&format!("p/{it}/README.md"), format!("{text} {it}")));
    write("old");
    assert_eq!(import(&world, "p"), (2, 0, 0));
    let (before, other) = (world.list(), world.copy());
    assert_eq!([&*before[0].title, &before[1].title], ["back/README", "front/README"]);

    world.edit(&before[1].id, "mine");
    write("new");
    assert_eq!([import(&world, "p"), import(&world, "p")], [(0, 2, 0), (0, 0, 2)]);
    other.sync(&world);
    assert_eq!(other.contents(), ["new back", "new front", "mine"]);
    assert_eq!(other.list()[0].id, before[0].id);
}

#[test]
fn a_moved_folder_updates_its_prompts_and_another_folder_with_the_same_names_does_not() {
    let world = World::new();
    for text in ["one", "two"] {
        world.write("p/review.md", text);
        import(&world, "p");
    }
    world.write("q/review.md", "another");
    assert_eq!(import(&world, "q"), (1, 0, 0));
    std::fs::rename(world.path("p"), world.path("moved")).unwrap();
    world.write("moved/review.md", "three");
    assert_eq!([import(&world, "moved"), import(&world, "moved/review.md")], [(0, 1, 0), (0, 0, 1)]);
    assert_eq!(world.contents(), ["three", "another"]);
}

#[test]
fn a_prompt_that_was_imported_without_its_folder_gets_it() {
    let world = World::new();
    world.write("p/front/review.md", "text");
    import(&world, "p/front");
    // 0.1.0 titled a file by its name alone, and recorded no paths.
    world.edit_json(LIBRARY_FILE, |file| drop(file.as_object_mut().unwrap().remove("files")));
    assert_eq!(import(&world, "p"), (0, 1, 0));
    assert_eq!(Vec::from_iter(world.list().into_iter().map(|prompt| prompt.title)), ["front/review"]);
}
