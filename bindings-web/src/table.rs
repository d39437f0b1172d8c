//! The macro that turns a table of operations into code.

use kickoff::Error;

/// The error for a name that is in no table.
pub fn unknown_operation(name: &str) -> Error {
    Error::invalid(format!("There is no operation `{name:.80}`."))
}

/// Declares `run`, which calls an operation by name, and `describe`, which lists the operations with their types.
///
/// A row is `name(option: Type, …) & value: Struct … -> Answer = body;`. JavaScript passes one object, which has the
/// options and the fields of each struct. After those, `? value: Struct` names a struct whose fields all have defaults.
/// `name | other(…)` gives an operation a second name.
#[macro_export]
macro_rules! operations {
    ($subject:tt: $Subject:ty => $(
        $(#[doc = $docs:literal])+
        $name:ident $(| $alias:ident)? ($($option:ident: $Option:ty),*) $(& $value:ident: $Struct:ident)*
            $(? $flags:ident: $Flags:ident)? -> $Answer:ty = $body:expr;
    )+) => { $crate::paste! {
        /// Runs the operation `name`, with `options` in JSON.
        pub fn run($subject: &$Subject, name: &str, options: &str) -> kickoff::Result<$crate::Answer> {
            let mut arguments = $crate::Arguments::parse(options)?;
            match name {
                $(stringify!([<$name:lower_camel>]) => {
                    $(let $option = arguments.named::<$Option>(stringify!([<$option:lower_camel>]));)*
                    $(let $value = arguments.fields::<$Struct>();)*
                    $(let $flags = arguments.optional_fields::<$Flags>();)?
                    // A misspelt option is reported first: it is the likely reason why another is missing.
                    arguments.finish()?;
                    $(let $option = $option?;)*
                    $(let $value = $value?;)*
                    $(let $flags = $flags?;)?
                    $crate::Answer::of::<$Answer>($body)
                })+
                _ => Err($crate::unknown_operation(name)),
            }
        }

        $crate::if_describing! {
            /// Lists the operations, and adds the types that they use to `types`.
            pub fn describe(types: &mut $crate::describe::Types) -> Vec<$crate::describe::Operation> {
                vec![$($crate::describe::Operation {
                    names: &[stringify!([<$name:lower_camel>]) $(, stringify!([<$alias:lower_camel>]))?],
                    docs: &[$($docs),+],
                    options: vec![$((stringify!([<$option:lower_camel>]), types.add::<$Option>())),*],
                    structs: vec![$(types.add::<$Struct>(),)* $(format!("Optional<{}>", types.add::<$Flags>()))?],
                    answer: types.add::<$Answer>(),
                }),+]
            }
        }
    }};
}

// A `cfg` inside `operations!` would test the features of the crate that has the table, not those of this one.
#[cfg(feature = "describe")]
#[doc(hidden)]
#[macro_export]
macro_rules! if_describing {
    ($item:item) => {
        $item
    };
}

#[cfg(not(feature = "describe"))]
#[doc(hidden)]
#[macro_export]
macro_rules! if_describing {
    ($item:item) => {};
}
