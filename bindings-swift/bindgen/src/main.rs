//! Writes the generated sources of the Swift and Kotlin packages from a built `libkickoff.a`.
//!
//! uniffi writes the types and calls. This adds each type's JSON form as members of that type.

use std::{env, fmt::Write, fs};

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;
use uniffi_bindgen::bindings::{GenerateOptions, TargetLanguage, generate};

fn main() -> Result<()> {
    let library = env::args().nth(1).context("Usage: kickoff-bindgen LIBRARY")?;
    let here = Utf8Path::new(env!("CARGO_MANIFEST_DIR"));
    let scratch = Utf8Path::new(&library).with_file_name("uniffi");
    generate(GenerateOptions {
        languages: vec![TargetLanguage::Swift, TargetLanguage::Kotlin],
        source: library.into(),
        out_dir: scratch.clone(),
        config_override: Some(here.join("uniffi.toml")),
        ..GenerateOptions::default()
    })?;
    let read = |name| fs::read_to_string(scratch.join(name)).context(name);

    let uniffi_swift = read("T3Kickoff.swift")?;
    let mut swift = replace(&uniffi_swift, "public func decodeJson", "private func decodeJson")?;
    swift = replace(&swift, "public func encodeJson", "private func encodeJson")?;

    let mut kotlin = replace(&read("t3/kickoff/kickoff.kt")?, "fun `decodeJson", "private fun `decodeJson")?;
    kotlin = replace(&kotlin, "fun `encodeJson", "private fun `encodeJson")?;
    // An editor can hold half an emoji. Swift and Node read it as U+FFFD, which keeps every offset; uniffi throws.
    let lenient = "onMalformedInput(CodingErrorAction.REPLACE).replaceWith(\"\\uFFFD\".toByteArray())";
    kotlin = replace(&kotlin, "onMalformedInput(CodingErrorAction.REPORT)", lenient)?;

    for declaration in uniffi_swift.lines().filter_map(|line| line.strip_prefix("public func decodeJson")) {
        let (suffix, rest) = declaration.split_once('(').context("a function without arguments")?;
        let name = rest.split_once("->").context("a function without a result")?.1.trim_matches([' ', '{']);
        write!(
            swift,
            "
extension {name}: JsonForm {{
    public init(json: String) throws {{ self = try decodeJson{suffix}(text: json) }}
    public func toJson() throws -> String {{ try encodeJson{suffix}(value: self) }}
}}
"
        )?;
        // Kotlin reaches no companion through an alias.
        let name = if name == "KickoffJson" { "JsonValue" } else { name };
        write!(
            kotlin,
            "
/** Reads the JSON form. */
@Throws(KickoffException::class)
@JvmName(\"read{name}\")
fun {name}.Companion.fromJson(json: String): {name} = decodeJson{suffix}(json)

/** The JSON form. */
@Throws(KickoffException::class)
fun {name}.toJson(): String = encodeJson{suffix}(this)
"
        )?;
    }

    save(&here.join("../Sources/T3Kickoff/generated/T3Kickoff.swift"), &swift)?;
    save(&here.join("../Sources/T3KickoffFFI/generated/T3KickoffFFI.h"), &read("T3KickoffFFI.h")?)?;
    save(&here.join("../../bindings-kotlin/src/main/kotlin/generated/kickoff.kt"), &kotlin)
}

fn replace(source: &str, from: &str, to: &str) -> Result<String> {
    ensure!(source.contains(from), "uniffi no longer writes `{from}`");
    Ok(source.replace(from, to))
}

/// An unchanged file keeps its time, so that nothing is compiled again.
fn save(path: &Utf8Path, content: &str) -> Result<()> {
    if fs::read_to_string(path).is_ok_and(|before| before == content) {
        return Ok(());
    }
    fs::create_dir_all(path.with_file_name(""))?;
    Ok(fs::write(path, content)?)
}
