use fastrand::Rng;
use kickoff::library::{SavedPrompt, SearchIndex, search};

use crate::support::*;

fn ids(prompts: &[SavedPrompt], query: &str) -> Vec<String> {
    search(prompts, query, None).unwrap().into_iter().map(|hit| hit.id).collect()
}

#[test]
fn titles_come_first_and_each_field_ranks_exact_prefix_word_substring_fuzzy() {
    let best_first = ["Review", "Reviewing", "Code review", "Code reviews", "A preview", "Re-view", "Rev a view"];
    let titles = best_first.map(|text| saved(&format!("title {text}"), text, "-"));
    let contents = best_first.map(|text| saved(&format!("content {text}"), "-", text));
    let mut prompts = [titles, contents].concat();
    let expected = Vec::from_iter(prompts.iter().map(|prompt| prompt.id.clone()));
    prompts.push(saved("no match", "Other", "Read every line with care, in view of what it does."));
    Rng::with_seed(1).shuffle(&mut prompts);
    assert_eq!(ids(&prompts, " review "), expected);
}

#[test]
fn case_accents_and_the_order_of_words_do_not_count() {
    let prompts = [saved("1", "Cafe\u{301} Straße", "ПЛАН"), saved("2", "ΟΔΟΣ", "Write the tests, then commit.")];
    for (query, id) in [("CAFÉ", "1"), ("strasse cafe", "1"), ("план", "1"), ("οδος", "2"), ("commit tests", "2")]
    {
        assert_eq!(ids(&prompts, query), [id], "{query}");
    }
    assert_eq!(ids(&prompts, " "), ["1", "2"]);
    assert!(ids(&prompts, ".*").is_empty());
}

#[test]
fn the_preview_is_one_short_line_that_shows_the_match() {
    let content = format!("\n First\tline \r\n{} needle {}", "é".repeat(300), "z".repeat(300));
    let preview = |query| search(&[saved("1", "title", &content)], query, None).unwrap().remove(0).preview;
    assert_eq!(preview("title"), "First line");
    assert_eq!(preview("needle"), format!("…{} needle {}…", "é".repeat(30), "z".repeat(62)));
}

#[test]
fn an_index_and_a_limit_change_no_answer() {
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let prompt = |n: u8| saved(&n.to_string(), &awkward_text(random, 4), &awkward_text(random, 80));
        let prompts = Vec::from_iter((0..12).map(prompt));
        let (query, limit) = (awkward_text(random, 3), random.usize(..6));
        let all = search(&prompts, &query, None).unwrap();
        let some = SearchIndex::new(prompts).search(&query, Some(limit as u32)).unwrap();
        assert_eq!(some, all[..limit.min(all.len())], "seed {seed}");
        assert!(all.iter().all(|hit| !hit.preview.contains(char::is_control)), "seed {seed}");
    }
}
