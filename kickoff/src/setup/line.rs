//! Reading a command line as the shell would, to find the dependency install at its head.

use std::panic;

use brush_parser::{
    ParserOptions, Token,
    ast::{AndOr, AndOrList, Command, CommandPrefixOrSuffixItem, CompoundListItem, Program, SeparatorOperator},
};

use super::managers::is_plain_install;

/// The parser recurses, and backtracks at each level. So a long or deeply nested line is left to the shell.
const MOST_BYTES: usize = 8 << 10;
const MOST_NESTINGS: usize = 8;

/// A line whose `&&` list starts with a plain dependency install.
#[derive(Debug, PartialEq)]
pub(crate) struct InstallLine<'a> {
    pub install: String,
    /// What follows the first `&&`, as it was written.
    pub rest: Option<&'a str>,
}

impl<'a> InstallLine<'a> {
    /// `None` unless running the two parts one after the other surely does what the whole line does.
    pub fn split(line: &'a str) -> Option<Self> {
        let (tokens, program) = parse(line)?;
        let list = only_and_list(&program)?;
        let ([Command::Simple(head)], false, None) = (&list.first.seq[..], list.first.bang, &list.first.timed) else {
            return None;
        };
        let mut words = vec![head.word_or_name.as_ref().filter(|_| head.prefix.is_none())?.value.as_str()];
        for item in head.suffix.iter().flat_map(|suffix| &suffix.0) {
            let CommandPrefixOrSuffixItem::Word(word) = item else { return None };
            words.push(&word.value);
        }
        let is_literal =
            |word: &&str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_=.,:@".contains(&byte));
        if !words.iter().all(is_literal) || !is_plain_install(&words) {
            return None;
        }
        let rest = match tokens.iter().find(|token| matches!(token, Token::Operator(text, _) if text == "&&")) {
            // The parser counts characters.
            Some(and) => Some(line[line.char_indices().nth(and.location().end.index)?.0..].trim_start()),
            None => None,
        };
        Some(Self { install: words.join(" "), rest })
    }
}

/// Joins commands that share one shell into one line, which stops at the first that fails.
pub(crate) fn join(commands: &[String]) -> String {
    let is_command =
        |command: &&str| !command.lines().all(|line| line.trim().is_empty() || line.trim().starts_with('#'));
    let commands: Vec<_> = commands.iter().map(|command| command.trim()).filter(is_command).collect();
    if let [only] = commands[..] {
        return only.to_owned();
    }
    let enclose = |command: &&str| {
        let is_bare = only_and_list(&parse(command)?.1).is_some() && !command.contains(['#', '\n', ';']);
        // PowerShell would take braces for a value.
        Some(if is_bare || cfg!(windows) { (*command).to_owned() } else { format!("{{ {command}\n}}") })
    };
    match commands.iter().map(enclose).collect::<Option<Vec<_>>>() {
        Some(commands) => commands.join(" && "),
        // Some are parts of a larger command, such as `if x; then`.
        None if cfg!(windows) => commands.join("\n"),
        None => format!("set -e\n{}", commands.join("\n")),
    }
}

fn parse(line: &str) -> Option<(Vec<Token>, Program)> {
    // The tokenizer never ends on some unfinished here-documents, and takes all memory.
    if line.replace("\\\n", "").contains("<<") {
        return None;
    }
    let keywords = line
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| ["if", "case", "for", "while", "until", "select", "coproc", "function"].contains(word));
    let nestings = keywords.count() + line.matches(['(', '{', '[', '!']).count() - plain_variables(line);
    if line.len() > MOST_BYTES || nestings > MOST_NESTINGS {
        return None;
    }
    let options = ParserOptions::default();
    let parsed = panic::catch_unwind(|| {
        let tokens = brush_parser::uncached_tokenize_str(line, &options.tokenizer_options()).ok()?;
        let program = brush_parser::parse_tokens(&tokens, &options, &Default::default()).ok()?;
        Some((tokens, program))
    });
    parsed.ok()?
}

/// Counts `${NAME}`, which nests nothing.
fn plain_variables(line: &str) -> usize {
    let is_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    line.split("${").skip(1).filter(|rest| rest.trim_start_matches(is_name).starts_with('}')).count()
}

/// The program's one list, if it runs in the foreground and has no operator but `&&`.
fn only_and_list(program: &Program) -> Option<&AndOrList> {
    let [only] = &program.complete_commands[..] else { return None };
    let [CompoundListItem(list, SeparatorOperator::Sequence)] = &only.0[..] else { return None };
    list.additional.iter().all(|next| matches!(next, AndOr::And(_))).then_some(list)
}

#[cfg(any(test, fuzzing))]
pub(crate) fn fuzz(line: &str) {
    if let Some(InstallLine { install, rest }) = InstallLine::split(line) {
        assert!(
            !install.contains(['$', '`', ';', '&', '|', '>', '\n']) && rest.is_none_or(|rest| line.ends_with(rest))
        );
    }
    join(&Vec::from_iter(line.split("\n\n").map(str::to_owned)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_install_at_the_head_is_split_off() {
        let links = "ln -sf $T3CODE_PROJECT_ROOT/.env .env && ln -sf \"${T3CODE_PROJECT_ROOT}/é\" é && node a.ts";
        for (line, install, rest) in [
            (format!("vp i && {links}").as_str(), "vp i", Some(links)),
            ("npm ci", "npm ci", None),
            ("# é\n  yarn   --immutable # && no\n", "yarn --immutable", None),
            ("uv sync --extra dev --locked&&(a || b)", "uv sync --extra dev --locked", Some("(a || b)")),
            ("pnpm i \\\n --frozen-lockfile &&\n a | b;", "pnpm i --frozen-lockfile", Some("a | b;")),
        ] {
            assert_eq!(InstallLine::split(line), Some(InstallLine { install: install.to_owned(), rest }), "{line}");
        }
    }

    #[test]
    fn any_other_line_stays_whole() {
        let lines = "npm ci; a ¶ npm ci\na ¶ npm ci || a ¶ npm ci && a || b ¶ npm ci && a; b ¶ npm ci & ¶ \
            npm ci && a & ¶ npm ci | tee log ¶ npm ci >log ¶ ! npm ci ¶ time npm ci ¶ (npm ci) ¶ A=1 npm ci ¶ \
            cd a && npm ci ¶ npm ci $FLAGS ¶ npm ci `a` ¶ npm i left-pad ¶ npm i -g ¶ npm ci --prefix=a ¶ \
            pnpm -C a install ¶ pnpm install --dir a ¶ yarn build ¶ yarn --cwd a ¶ uv sync --active ¶ npm ¶ \
            ./npm ci ¶ echo 'npm ci && a' ¶ npm ci && ¶ npm ci && 'a ¶ npm ci --omit ¶ npm i --no-save left-pad ¶ ";
        for line in lines.split(" ¶ ") {
            assert_eq!(InstallLine::split(line), None, "{line}");
        }
    }

    #[test]
    fn mangled_and_deep_lines_neither_crash_nor_hang() {
        assert_eq!(InstallLine::split("bun install && cat <<E\n&& x\nE\n"), None);
        for opening in ["(", "$(", "{ ", "if ", "case a in a) ", "[[ ! ", "${a:-", "<(", "$[", "a() "] {
            for depth in [MOST_NESTINGS, 2000] {
                let rest = opening.repeat(depth);
                let line = format!("npm ci && {rest}");
                assert!(InstallLine::split(&line).is_none_or(|split| depth < 2000 && split.rest == Some(&rest)));
            }
        }
        let parts =
            ["a", " ", "\n", "&&", "&", "(", ")", "$", "'", "\"", "\\", "<<", "E", "#", "é", "`", "{", "}", ";"];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..5000 {
            let tail: String = (0..random.usize(..9)).map(|_| parts[random.usize(..parts.len())]).collect();
            let line = format!("npm ci &&{tail}");
            assert!(InstallLine::split(&line).is_none_or(|split| split.rest == Some(tail.trim_start())), "{line:?}");
        }
    }

    #[cfg(unix)]
    #[test]
    fn joined_commands_keep_their_meaning() {
        let joined = |commands: &[&str]| join(&commands.iter().map(ToString::to_string).collect::<Vec<_>>());
        assert_eq!(joined(&["# Install", "npm ci", "", "cd a && b"]), "npm ci && cd a && b");
        assert_eq!(joined(&["a", "b || true", "c # why", "d &"]), "a && { b || true\n} && { c # why\n} && { d &\n}");
        assert_eq!(joined(&["if a; then", "b", "fi"]), "set -e\nif a; then\nb\nfi");
        assert_eq!(joined(&["", "# nothing"]), "");
    }
}
