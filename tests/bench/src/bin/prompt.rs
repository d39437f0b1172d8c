//! The kickoff prompt and saved prompts, through Rust, the command and MCP over stdio.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Command, ExitCode, Stdio},
    time::Duration,
};

use fastrand::Rng;
use kickoff::{
    Kickoff,
    library::{self, ForkLibrary, LibrarySnapshot, SavedPrompt, SavedPromptEdit, SearchIndex},
    prompt::{self, Caller, PromptChange, PromptSnapshot},
    settings::Context,
};
use kickoff_bench::{Cli, Targets, row, run, table, time, time_with};
use serde_json::{Value, json};
use tempfile::TempDir;

const LATIN: &str = "eeettaaooiinnsshrrdlcumwfgypbvk";
const CYRILLIC: &str = "оооееааиинтсрвлкмдпуяыьгзбчйЖ";

/// Prose from a vocabulary of 5,000 words, of which a few are common.
struct Writer {
    random: Rng,
    words: Vec<String>,
}

impl Writer {
    fn new(letters: &str) -> Self {
        // Another seed at each run, so that nothing is tuned to one input.
        let (mut random, letters) = (Rng::new(), Vec::from_iter(letters.chars()));
        let mut word = |_| (0..random.usize(2..10)).map(|_| letters[random.usize(..letters.len())]).collect();
        Self { words: (0..5000).map(&mut word).collect(), random }
    }

    fn text(&mut self, bytes: usize) -> String {
        let mut text = String::from("A");
        while text.len() < bytes {
            text += if self.random.u8(..14) == 0 { ".\n" } else { " " };
            text += &self.words[(self.random.f64().powi(3) * 5000.0) as usize];
        }
        text[..text.floor_char_boundary(bytes)].to_owned()
    }

    fn prompts(&mut self, count: usize) -> Vec<SavedPrompt> {
        let prompt = |_| {
            let (id, bytes) = (format!("{:016x}", self.random.u64(..)), self.random.usize(100..900));
            SavedPrompt { id, title: self.text(30).replace('\n', " "), content: self.text(bytes) }
        };
        (0..count).map(prompt).collect()
    }

    /// One letter, a common word, a rare one, two words, and nothing that exists.
    fn queries(&self) -> Vec<String> {
        let words = &self.words;
        let letter = words[0].chars().take(1).collect();
        vec![letter, words[0].clone(), words[4000].clone(), format!("{} {}", words[900], words[30]), "zqxj".into()]
    }
}

/// A state directory with a full history and a library.
struct World {
    folder: TempDir,
    kickoff: Kickoff,
    writer: Writer,
    prompt_bytes: usize,
    fork: ForkLibrary,
}

impl World {
    fn new(prompt_bytes: usize, saved: usize) -> Self {
        let (folder, mut writer) = (TempDir::new().unwrap(), Writer::new(LATIN));
        let kickoff = Kickoff::open(folder.path().join("state")).unwrap();
        let fork = ForkLibrary { updated_at: 1, prompts: writer.prompts(saved) };
        kickoff.import_fork_library(&fork).unwrap();
        fs::create_dir(folder.path().join("files")).unwrap();
        for prompt in &fork.prompts[..saved / 10] {
            fs::write(folder.path().join(format!("files/{}.md", prompt.id)), &prompt.content).unwrap();
        }
        let mut world = Self { folder, kickoff, writer, prompt_bytes, fork };
        for _ in 0..20 {
            let text = world.text();
            world.change(PromptChange { model_editing_enabled: Some(true), ..PromptChange::text(text) });
        }
        world
    }

    fn text(&mut self) -> String {
        self.writer.text(self.prompt_bytes)
    }

    fn change(&self, change: PromptChange) {
        self.kickoff.change_prompt(&change, &Context::default()).unwrap();
    }

    /// Proposes the live text with some words changed.
    fn propose(&self) -> String {
        let model = self.kickoff.for_model(Caller::thread("t"));
        model.propose(&model.read().unwrap().text.replace(" ea", " new ea"), "clearer").unwrap().id
    }

    fn oldest_version(&self) -> i64 {
        self.kickoff.export_prompt().unwrap().history.last().unwrap().saved_at_ms
    }

    fn newer_prompt(&mut self) -> PromptSnapshot {
        let mut theirs = self.kickoff.export_prompt().unwrap();
        theirs.history[0].text = self.text();
        theirs.history[0].saved_at_ms += 1;
        theirs
    }

    fn newer_fork(&mut self) -> ForkLibrary {
        self.fork = self.kickoff.export_fork_library().unwrap();
        self.fork.updated_at += 1;
        self.fork.prompts.iter_mut().step_by(10).for_each(|prompt| prompt.content = self.writer.text(500));
        self.fork.clone()
    }

    /// A copy of this replica, on which a tenth of the prompts were then edited.
    fn other_replica(&mut self) -> LibrarySnapshot {
        let other = Kickoff::open(self.folder.path().join(format!("other-{}", self.writer.random.u64(..)))).unwrap();
        other.merge_library(self.kickoff.export_library().unwrap()).unwrap();
        let mut fork = other.export_fork_library().unwrap();
        fork.updated_at += 1;
        fork.prompts.iter_mut().step_by(10).for_each(|prompt| prompt.content = self.writer.text(500));
        other.import_fork_library(&fork).unwrap();
        other.export_library().unwrap()
    }

    fn id(&self, index: usize) -> String {
        self.fork.prompts[index].id.clone()
    }

    fn any_id(&self) -> String {
        self.id(fastrand::usize(1..self.fork.prompts.len()))
    }

    fn added(&self) -> String {
        self.kickoff.add_saved_prompt("title", "content").unwrap().id
    }

    fn file(&self, content: impl AsRef<[u8]>) -> String {
        fs::write(self.folder.path().join("input"), content).unwrap();
        "input".to_owned()
    }

    fn text_file(&mut self) -> String {
        let text = self.text();
        self.file(text)
    }

    fn command(&self, cli: &Cli) -> Command {
        cli.command(&self.folder.path().join("state"), self.folder.path())
    }
}

fn targets() -> Targets {
    table("Targets", &["Case", "Median", "Limit", "Verdict"]);
    let (mut targets, mut world, context) = (Targets::default(), World::new(2000, 10_000), Context::default());
    let (micros, millis) = (Duration::from_micros, Duration::from_millis);
    targets.check("Read 2 kB with 20 versions", time(|| world.kickoff.prompt(&context).unwrap()), micros(100));
    targets.check("Read and prefill", time(|| world.kickoff.prefill("an idea", &context).unwrap()), micros(100));
    // Most of this is finding the repository and its settings, which may override the prompt.
    run(Command::new("git").args(["init", "-q", "project"]).current_dir(world.folder.path()));
    let project = Context::project(world.folder.path().join("project"));
    let in_project = time(|| world.kickoff.prefill("an idea", &project).unwrap());
    println!("| Read and prefill in a git project | {in_project:.1?} | | |");

    for (script, letters) in [("Latin", LATIN), ("Cyrillic", CYRILLIC)] {
        let mut writer = Writer::new(letters);
        let prompts = writer.prompts(10_000);
        let index = SearchIndex::new(prompts.clone());
        let slowest =
            |search: &dyn Fn(&str)| writer.queries().iter().map(|query| time(|| search(query))).max().unwrap();
        let name = format!("Search 10,000, {script}, best 50, slowest of 5 queries");
        targets.check(&format!("{name}, index"), slowest(&|query| drop(index.search(query, Some(50)))), millis(5));
        let all = slowest(&|query| drop(index.search(query, None)));
        println!("| Search 10,000, {script}, every hit with its preview, index | {all:.1?} | | |");
        let plain = slowest(&|query| drop(library::search(&prompts, query, Some(50))));
        if letters == LATIN {
            targets.check(&format!("{name}, plain list"), plain, millis(5));
        } else {
            println!("| {name}, plain list | {plain:.1?} | | |");
        }
    }

    let mut unrelated = World::new(2000, 10_000);
    for (name, theirs) in [("related", world.other_replica()), ("unrelated", unrelated.other_replica())] {
        let ours = world.other_replica();
        let merge = time_with(|| (ours.clone(), theirs.clone()), |(ours, theirs)| ours.merge(theirs).unwrap());
        targets.check(&format!("Merge two {name} libraries of 10,000"), merge, millis(50));
    }

    let mut prose = || world.writer.text(1 << 20);
    let letters = || (0..1 << 19).flat_map(|_| [fastrand::lowercase(), '\n']).collect::<String>();
    for (name, old, new) in [
        ("prose", prose(), prose()),
        ("one line", prose().replace('\n', " "), prose().replace('\n', " ")),
        ("a word a line", prose().replace(' ', "\n"), prose().replace(' ', "\n")),
        ("a letter a line", letters(), letters()),
    ] {
        let world = World::new(10, 0);
        world.change(PromptChange::text(old));
        world.kickoff.for_model(Caller::default()).propose(&new, "").unwrap();
        let review = time(|| world.kickoff.review_prompt().unwrap());
        targets.check(&format!("Review two unrelated 1 MiB texts, {name}"), review, millis(1000));
    }
    targets
}

/// One operation through Rust and through the command, at both sizes.
struct Bench {
    cli: Cli,
    worlds: [World; 2],
}

impl Bench {
    fn both<I, R>(
        &mut self,
        name: &str,
        input: impl Fn(&mut World) -> I,
        rust: impl Fn(&Kickoff, I) -> kickoff::Result<R>,
        arguments: impl Fn(&mut World) -> String,
    ) {
        let mut times = Vec::new();
        for world in &mut self.worlds {
            let kickoff = world.kickoff.clone();
            times.push(time_with(|| input(world), |input| rust(&kickoff, input).unwrap()));
        }
        for world in &mut self.worlds {
            let command = || {
                let mut command = world.command(&self.cli);
                command.args(arguments(world).split(' '));
                command
            };
            times.push(time_with(command, |mut command| run(&mut command)));
        }
        row(name, &times);
    }

    fn read<R>(&mut self, arguments: &str, rust: impl Fn(&Kickoff) -> kickoff::Result<R>) {
        self.both(&format!("`{arguments}`"), |_| (), |kickoff, ()| rust(kickoff), |_| arguments.to_owned());
    }

    /// A change that the command takes as one word.
    fn change(&mut self, verb: &str, word: impl Fn(&mut World) -> String, change: impl Fn(String) -> PromptChange) {
        let rust = |kickoff: &Kickoff, word| kickoff.change_prompt(&change(word), &Context::default());
        self.both(&format!("`prompt {verb}`"), &word, rust, |world| format!("prompt {verb} {}", word(world)));
    }

    fn prompt(&mut self) {
        table("The prompt, with 20 versions", &["Operation", "Rust, 2 kB", "20 kB", "Command, 2 kB", "20 kB"]);
        let context = &Context::default();
        self.read("prompt show", |kickoff| kickoff.prompt(context));
        self.read("prompt prefill idea", |kickoff| kickoff.prefill("idea", context));
        self.read("prompt export", Kickoff::export_prompt);
        let set = |kickoff: &Kickoff, text: String| kickoff.change_prompt(&PromptChange::text(text), context);
        self.both("`prompt set`", World::text, set, |world| format!("prompt set {}", world.text_file()));
        let import = |kickoff: &Kickoff, text: String| kickoff.import_prompt(&text, context);
        self.both("`prompt import`", World::text, import, |world| format!("prompt import {}", world.text_file()));
        let merge = |world: &mut World| {
            let theirs = world.newer_prompt();
            format!("prompt merge {}", world.file(json!(theirs).to_string()))
        };
        self.both(
            "`prompt merge`",
            World::newer_prompt,
            |kickoff, theirs| kickoff.merge_prompt(theirs, context),
            merge,
        );
        self.change(
            "revert",
            |world| world.oldest_version().to_string(),
            |ms| PromptChange::revert(ms.parse().unwrap()),
        );
        self.worlds.iter().for_each(|world| drop(world.propose()));
        self.read("prompt review", Kickoff::review_prompt);
        self.change("reject", |world| world.propose(), PromptChange::reject);
        let fresh_proposal = |world: &mut World| {
            let text = world.text();
            world.kickoff.for_model(Caller::default()).propose(&text, "").unwrap().id
        };
        self.change("accept", fresh_proposal, PromptChange::accept);
        let switched_off = |world: &mut World| {
            world.change(PromptChange::model_editing(false));
            "on".to_owned()
        };
        self.change("model-editing", switched_off, |_| PromptChange::model_editing(true));
        let edited = |world: &mut World| {
            let text = world.text();
            world.change(PromptChange::text(text));
            "prompt reset".to_owned()
        };
        self.both(
            "`prompt reset`",
            edited,
            |kickoff, _| kickoff.change_prompt(&PromptChange::reset(), context),
            edited,
        );
        self.worlds.iter_mut().for_each(|world| drop(edited(world)));
        self.read("prompt log", Kickoff::prompt_audit);
    }

    fn library(&mut self) {
        table("Saved prompts of about 500 bytes", &["Operation", "Rust, 200", "2,000", "Command, 200", "2,000"]);
        self.read("library list", Kickoff::saved_prompts);
        self.read("library search eat", |kickoff| kickoff.search_saved_prompts("eat", None));
        self.read("library export", Kickoff::export_library);
        self.read("library export --t3", Kickoff::export_fork_library);
        let edit = |kickoff: &Kickoff, (id, title): (String, String)| {
            kickoff.edit_saved_prompt(&id, &SavedPromptEdit { title: Some(title), ..SavedPromptEdit::default() })
        };
        let retitle = |world: &mut World| format!("library edit {} --title {}", world.any_id(), fastrand::u64(..));
        self.both("`library edit`", |world| (world.any_id(), world.writer.text(30)), edit, retitle);
        let to_end = |kickoff: &Kickoff, id: String| kickoff.move_saved_prompt(&id, None);
        self.both("`library move`", |world| world.any_id(), to_end, |world| format!("library move {}", world.any_id()));
        let remove = |kickoff: &Kickoff, id: String| kickoff.remove_saved_prompt(&id);
        self.both(
            "`library remove`",
            |world| world.added(),
            remove,
            |world| format!("library remove {}", world.added()),
        );
        let merge = |world: &mut World| {
            let theirs = world.other_replica();
            format!("library merge {}", world.file(json!(theirs).to_string()))
        };
        self.both("`library merge`", World::other_replica, Kickoff::merge_library, merge);
        let import = |world: &mut World| {
            let theirs = world.newer_fork();
            format!("library import {}", world.file(json!(theirs).to_string()))
        };
        let import_fork = |kickoff: &Kickoff, theirs| kickoff.import_fork_library(&theirs);
        self.both("`library import`, the fork's", World::newer_fork, import_fork, import);
        self.both(
            "`library import`, a tenth as many files",
            |world| world.folder.path().join("files"),
            |kickoff, folder| kickoff.import_prompt_files(&folder),
            |_| "library import files".to_owned(),
        );
        let add = |kickoff: &Kickoff, ()| kickoff.add_saved_prompt("title", "content");
        self.both("`library add`", |_| (), add, |world| format!("library add title {}", world.file("content")));
    }

    fn without_io(&mut self) {
        table("Pure calls", &["Operation", "2 kB", "20 kB"]);
        let texts = self.worlds.each_mut().map(World::text);
        row("`prefill`", &texts.each_ref().map(|text| time(|| prompt::prefill(text, "an idea"))));
        row("`insert`", &texts.each_ref().map(|text| time(|| library::insert(text, text.len() as u32 / 2, text))));
        let edited = |text: &String| time_with(|| text.replace(" e", " new e"), |new| prompt::diff(text, &new));
        row("`diff`", &texts.each_ref().map(edited));
    }

    fn tools(&mut self) {
        table("The model's tools", &["Operation", "Rust, 2 kB", "20 kB", "MCP over stdio, 2 kB", "20 kB"]);
        let proposals = self.worlds.each_mut().map(|world| json!({"text": world.text(), "rationale": "clearer"}));
        for (name, arguments) in
            [("t3x_kickoff_prompt_get", [json!({}), json!({})]), ("t3x_kickoff_prompt_propose", proposals)]
        {
            let cases = || self.worlds.iter().zip(&arguments);
            let rust = cases().map(|(world, arguments)| {
                time(|| assert!(!world.kickoff.call_tool(name, arguments.clone(), &Caller::default()).is_error))
            });
            let stdio = cases().map(|(world, arguments)| {
                let params = json!({"name": name, "arguments": arguments});
                with_server(world.command(&self.cli), |ask| {
                    time(|| assert_eq!(ask("tools/call", &params)["isError"], false))
                })
            });
            row(&format!("`{name}`"), &rust.chain(stdio).collect::<Vec<_>>());
        }
        let list = || with_server(self.worlds[0].command(&self.cli), |ask| ask("tools/list", &json!({})));
        println!("\nStarting the server, listing its tools and leaving takes {:.1?}.", time(list));
    }
}

/// Lends `work` a function that sends one request to a new stdio server.
fn with_server<R>(mut command: Command, work: impl FnOnce(&mut dyn FnMut(&str, &Value) -> Value) -> R) -> R {
    let mut server = command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut id = 0;
    let mut ask = move |method: &str, params: &Value| {
        id += 1;
        let line = format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        input.write_all(line.as_bytes()).unwrap();
        if method == "initialize" {
            input.write_all(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n").unwrap();
        }
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()["result"].take()
    };
    let client = json!({"name": "bench", "version": "1"});
    ask("initialize", &json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
    let result = work(&mut ask);
    drop(ask);
    assert!(server.wait().unwrap().success());
    result
}

fn main() -> ExitCode {
    let cli = Cli::build();
    let targets = targets();
    let mut bench = Bench { cli, worlds: [World::new(2000, 200), World::new(20_000, 2000)] };
    bench.tools();
    bench.without_io();
    bench.prompt();
    bench.library();
    targets.outcome()
}
