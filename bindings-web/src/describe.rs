//! What the package's build needs to write its TypeScript.

use std::collections::BTreeMap;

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
    /// The TypeScript declarations, by name.
    pub declarations: BTreeMap<String, String>,
}

impl Default for Types {
    fn default() -> Self {
        Self { config: Config::new().with_large_int("number"), declarations: BTreeMap::new() }
    }
}

impl Types {
    /// Adds `T`, and answers with its name in TypeScript.
    pub fn add<T: TS + 'static>(&mut self) -> String {
        self.visit::<T>();
        T::name(&self.config)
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
