//! What one row of the table of operations becomes: code that runs it, and its TypeScript signature.

use std::collections::BTreeMap;

use kickoff::{Error, Result};
use serde::Serialize;
use ts_rs::{Config, TS, TypeVisitor};

use crate::{answer::Answer, arguments::Arguments};

/// An operation on a `Subject`.
pub struct Operation<Subject> {
    pub name: &'static str,
    pub docs: &'static [&'static str],
    pub run: fn(&Subject, Arguments) -> Result<Answer>,
    pub describe: fn(&mut Types) -> Signature,
}

pub fn run<Subject>(table: &[Operation<Subject>], subject: &Subject, name: &str, options: &str) -> Result<Answer> {
    let operation = table.iter().find(|operation| operation.name == name);
    let operation = operation.ok_or_else(|| Error::invalid(format!("There is no operation {name:.80?}.")))?;
    (operation.run)(subject, Arguments::parse(options)?)
}

/// A row is `name(option: Type, …) & value: Struct … -> Answer = body;`. The fields of each struct are options too.
macro_rules! operations {
    ($table:ident, $subject:tt: $Subject:ty => $(
        $(#[doc = $docs:literal])+
        $name:ident($($option:ident: $Option:ty),*) $(& $value:ident: $Struct:ident)* -> $Answer:ty = $body:expr;
    )+) => { pastey::paste! {
        pub static $table: &[$crate::table::Operation<$Subject>] = &[$($crate::table::Operation {
            name: stringify!([<$name:lower_camel>]),
            docs: &[$($docs),+],
            run: |#[allow(unused_variables)] $subject, #[allow(unused_mut)] mut arguments| {
                // A misspelt option is named first: it is the likely reason why another is missing.
                $(let $option = arguments.named::<$Option>(stringify!([<$option:lower_camel>]));)*
                $(let $value = arguments.fields::<$Struct>();)*
                arguments.finish()?;
                $(let $option = $option?;)*
                $(let $value = $value?;)*
                $crate::answer::Answer::of::<$Answer>($body)
            },
            describe: |types| $crate::table::Signature {
                options: vec![$((stringify!([<$option:lower_camel>]), types.name::<$Option>())),*],
                structs: vec![$(types.name::<$Struct>()),*],
                answer: types.name::<$Answer>(),
            },
        }),+];
    }};
}
pub(crate) use operations;

/// An operation's types, as TypeScript names them.
#[derive(Serialize)]
pub struct Signature {
    pub options: Vec<(&'static str, String)>,
    pub structs: Vec<String>,
    pub answer: String,
}

/// The declarations of every type that has been named, and of those that they name.
pub struct Types {
    config: Config,
    pub declarations: BTreeMap<String, String>,
}

impl Types {
    pub fn new() -> Self {
        Self { config: Config::new().with_large_int("number"), declarations: BTreeMap::new() }
    }

    pub fn name<T: TS + 'static>(&mut self) -> String {
        self.visit::<T>();
        T::name(&self.config)
    }

    pub fn describe<Subject>(&mut self, table: &[Operation<Subject>]) -> Vec<serde_json::Value> {
        let describe = |Operation { name, docs, describe, .. }: &Operation<Subject>| serde_json::json!({ "name": name, "docs": docs, "signature": describe(self) });
        table.iter().map(describe).collect()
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
