//! What the package's build needs to write its TypeScript and JSON Schemas.

use std::collections::BTreeMap;

use kickoff::JsonObject;
use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings};
use serde::Serialize;
use ts_rs::{Config, TS, TypeVisitor};

/// One row of a table, with its types as TypeScript names them.
#[derive(Serialize)]
pub struct Operation {
    /// Its name, and then its second name if it has one.
    pub names: &'static [&'static str],
    /// The lines of its documentation.
    pub docs: &'static [&'static str],
    /// The name and type of each option.
    pub options: Vec<(&'static str, String)>,
    /// The structs whose fields are options too.
    pub structs: Vec<String>,
    /// The type of its answer.
    pub answer: String,
}

/// Every type that has been added, and the types that those use.
pub struct Types {
    config: Config,
    schemas: SchemaGenerator,
    /// TypeScript's name for each type that Rust names differently.
    pub renamed: BTreeMap<String, String>,
    /// The TypeScript declarations, by name.
    pub declarations: BTreeMap<String, String>,
}

impl Default for Types {
    fn default() -> Self {
        let (config, schemas) =
            (Config::new().with_large_int("number"), SchemaSettings::draft2020_12().into_generator());
        Self { config, schemas, renamed: BTreeMap::new(), declarations: BTreeMap::new() }
    }
}

impl Types {
    /// Adds `T`, and answers with its name in TypeScript.
    pub fn add<T: TS + JsonSchema + 'static>(&mut self) -> String {
        self.visit::<T>();
        self.schemas.subschema_for::<T>();
        let name = T::name(&self.config);
        if T::output_path().is_some() && name != T::schema_name() {
            self.renamed.insert(T::schema_name().into_owned(), name.clone());
        }
        name
    }

    /// The JSON Schemas, by Rust's names. They refer to each other as `#/$defs/Name`.
    pub fn schemas(&self) -> &JsonObject {
        self.schemas.definitions()
    }
}

impl TypeVisitor for Types {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Only a type with a declaration of its own has a path. The others are such as `Vec<T>`.
        if T::output_path().is_none() {
            return T::visit_generics(self);
        }
        let declaration = format!("{}export {}", T::docs().unwrap_or_default(), T::decl(&self.config));
        if self.declarations.insert(T::ident(&self.config), declaration).is_none() {
            T::visit_dependencies(self);
        }
    }
}
