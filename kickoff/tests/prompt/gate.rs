use fastrand::Rng;
use kickoff::{
    ErrorCode,
    prompt::{CLOSING_LINE, DiffKind, PromptChange, VersionSource, diff, reveal},
    tools::{self, Caller},
};
use serde_json::json;

use crate::support::*;

#[test]
fn no_sequence_of_model_calls_changes_more_than_the_proposal() {
    let names = Vec::from_iter(tools::definitions().into_iter().map(|tool| tool.name).chain(["accept".into()]));
    let mut proposed = 0;
    for seed in 0..10 {
        let (random, world) = (&mut Rng::with_seed(seed), World::open_to_models("mine"));
        let mut expected = world.change(PromptChange::model_editing(seed % 3 > 0)).unwrap();
        for _ in 0..200 {
            let id = expected.pending_proposal.as_ref().map(|proposal| &proposal.id);
            let mut arguments = json!({"text": awkward_text(random, 5), "rationale": awkward_text(random, 5)});
            match random.u8(..8) {
                0 => arguments = json!({}),
                1 => arguments = json!({"acceptProposal": id}),
                2 => arguments["modelEditingEnabled"] = true.into(),
                3 => arguments["text"] = "\", \"text\": \"theirs".into(),
                _ => {}
            }
            let caller = Caller { thread_id: random.bool().then(|| "t".into()), provider_instance_id: None };
            world.call_tool(&names[random.usize(..names.len())], arguments, &caller);
            let state = world.state();
            if expected.model_editing_enabled && state.pending_proposal != expected.pending_proposal {
                expected.pending_proposal.clone_from(&state.pending_proposal);
                proposed += 1;
            }
            assert_eq!(state, expected, "seed {seed}");
        }
    }
    assert!(proposed > 20, "only {proposed} proposals got through");
}

#[test]
fn a_handle_from_before_the_switch_was_turned_off_is_refused() {
    let world = World::open_to_models("mine");
    let model = world.for_model(Caller::default());
    assert_eq!(model.propose("first", "").unwrap().thread_id, None);
    world.change(PromptChange::model_editing(false)).unwrap();
    assert_eq!(code(model.propose("second", "")), ErrorCode::ModelEditingDisabled);
    assert_eq!(world.state().pending_proposal.unwrap().text, "first");
}

#[test]
fn a_decision_applies_only_to_the_proposal_that_was_read() {
    let world = World::open_to_models("mine");
    let (read, swapped) = (world.propose("harmless").unwrap(), world.propose("swapped").unwrap());
    for change in [PromptChange::accept(&read.id), PromptChange::reject(&read.id)] {
        let error = world.change(change).unwrap_err();
        assert_eq!(error.code, ErrorCode::ProposalChanged);
        assert!(!json!(error).to_string().contains(&swapped.id));
    }
    let state = world.change(PromptChange::accept(&swapped.id)).unwrap();
    assert_eq!((&*state.text, state.history[0].source), ("swapped", VersionSource::ModelAccepted));
    assert_eq!(code(world.change(PromptChange::accept(&swapped.id))), ErrorCode::ProposalChanged);
}

#[test]
fn the_closing_line_is_stripped_from_a_proposal() {
    let world = World::open_to_models("mine");
    for (text, kept) in
        [("A.\n\n#", "A."), ("A.\r\n\r\n#\r\n#\r\n", "A."), ("A.\n\n#\n\nB.", "A.\n\nB."), ("#\nA.", "A.")]
    {
        assert_eq!(world.propose(&text.replace('#', CLOSING_LINE)).unwrap().text, kept);
    }
    assert_eq!(code(world.propose(CLOSING_LINE)), ErrorCode::InvalidInput);
}

#[test]
fn what_a_reviewer_cannot_see_is_refused_in_the_text_and_in_the_rationale() {
    let world = World::open_to_models("mine");
    let model = world.for_model(Caller::default());
    for hidden in [
        "\u{e0068}\u{e0069}",
        "🏴\u{e0072}\u{e006d}\u{e0072}\u{e0066}\u{e007f}",
        "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}\u{e0061}",
        "\u{202e}",
        "\u{2066}",
        "\u{200f}",
        "שלום\u{200f}\u{200e}",
        "\x1b[8m",
        "\u{9b}8m",
        "\r",
        "\x08",
        "\0",
        "\u{2028}",
        "😀\u{fe0f}\u{fe0f}",
        "😀\u{e0100}",
        "😀\u{fe01}",
        "葛\u{e0100}\u{e0101}",
        "葛\u{e0158}",
        "\u{fe0f}",
        "1\u{fe0f}",
        "\u{200b}",
        "\u{200c}",
        "\u{200d}",
        "😀\u{200d}\u{200d}😀",
        "می\u{200c}\u{200d}خواهم",
        "\u{2060}",
        "\u{2062}",
        "\u{feff}",
        "\u{ad}",
        "\u{34f}",
        "\u{3164}",
        "\u{e000}",
        "\u{ffff}",
    ] {
        let text = format!("one\ntwo{hidden}three");
        for (field, outcome) in [("text", model.propose(&text, "why")), ("rationale", model.propose("text", &text))] {
            let error = outcome.expect_err(&text);
            assert_eq!(
                json!([error.code, error.detail["field"], error.detail["line"]]),
                json!(["HiddenCharacters", field, 2])
            );
        }
        assert!(reveal(&text).contains("\\u{"));
    }
    assert_eq!(world.state().pending_proposal, None);
}

#[test]
fn scripts_that_need_invisible_characters_pass() {
    let world = World::open_to_models("mine");
    for text in [
        "می\u{200c}خواهم PDF\u{200c}ها",
        "क्\u{200d}ष र्\u{200c}य",
        "ශ්\u{200d}රී",
        "അവന്\u{200d} ",
        "שלום (Kickoff)\u{200f}.",
        "\u{600}١٢",
        "សួស្តី\u{200b}ពិភពលោក",
        "ᠮᠣᠩᠭ\u{180b}ᠣᠯ\u{180e}ᠠ",
        "葛\u{e0100}城",
        "tab\tand\u{a0}space e\u{301} ☺\u{fe0e}",
    ] {
        assert_eq!(world.propose(text).unwrap().text, text);
    }
}

#[test]
fn every_emoji_passes_with_each_skin_tone() {
    let all = emojis::iter().flat_map(|emoji| emoji.skin_tones().into_iter().flatten().chain([emoji]));
    let text: String = all.map(|emoji| emoji.as_str()).collect();
    assert!(text.contains('\u{e007f}') && text.contains('\u{20e3}') && text.contains("🏽\u{200d}"));
    assert_eq!(World::open_to_models("mine").propose(&text).unwrap().text, text);
}

#[test]
fn hidden_characters_that_came_around_the_gate_cannot_be_accepted() {
    let world = World::with_prompt_file(json!({"pendingProposal": {"id": "p", "text": "a\u{e0068}"}}));
    assert_eq!(code(world.change(PromptChange::accept("p"))), ErrorCode::HiddenCharacters);
    assert_eq!(world.change(PromptChange::reject("p")).unwrap().pending_proposal, None);
}

#[test]
fn a_review_is_against_the_text_that_is_live_now_and_says_if_that_is_newer() {
    let world = World::open_to_models("Ask first.\n");
    assert_eq!(world.review_prompt().unwrap().proposal, None);
    world.propose("Ask first.\nThen plan the small release.\n").unwrap();
    assert!(!world.review_prompt().unwrap().edited_since);
    // The clock then goes back.
    world.edit_json(PROMPT_FILE, |file| file["pendingProposal"]["proposedAtMs"] = FUTURE.into());
    world.set("Ask first.\nThen plan the whole release.\n");
    let review = world.review_prompt().unwrap();
    assert!(review.edited_since);
    insta::assert_json_snapshot!(review.diff);
}

#[test]
fn a_diff_holds_all_of_both_texts() {
    for seed in 0..2000 {
        let random = &mut Rng::with_seed(seed);
        let shared = awkward_text(random, 20);
        let [old, new] = [(); 2].map(|()| awkward_text(random, 6) + &shared + &awkward_text(random, 6));
        let lines = diff(&old, &new);
        for (text, other) in [(&old, DiffKind::Added), (&new, DiffKind::Removed)] {
            let spans = lines.iter().filter(|line| line.kind != other).flat_map(|line| &line.spans);
            assert_eq!(&spans.map(|span| span.text.as_str()).collect::<String>(), text, "seed {seed}");
        }
    }
}

#[test]
fn the_prompt_tools_have_their_documented_shapes() {
    let mut definitions = tools::definitions();
    definitions.retain(|tool| tool.name.starts_with("t3x_kickoff_prompt"));
    let world = World::with_prompt_file(json!({"text": "mine", "updatedAtMs": 5}));
    let calls = [
        ("t3x_kickoff_prompt_get", json!(null)),
        ("t3x_kickoff_prompt_propose", json!({"text": "a", "rationale": "b"})),
        ("t3x_kickoff_prompt_propose", json!({"text": "a", "rationale": "b", "threadId": "other"})),
        ("t3x_kickoff_prompt_propose", json!(["a", "b"])),
        ("t3x_kickoff_prompt_accept", json!({})),
    ];
    let answers = calls.map(|(name, arguments)| world.call_tool(name, arguments, &Caller::default()));
    insta::assert_snapshot!(serde_json::to_string_pretty(&(definitions, answers)).unwrap());
}
