//! The macros that turn a table of operations into uniffi's exports.
//!
//! A row is `name(argument: Type, …; optional: Type, …) -> Answer = body;`. An optional argument is an `Option` that
//! callers can leave out. Every call can throw.

/// Declares free functions.
macro_rules! functions {
    ($(
        $(#[doc = $docs:tt])+
        $name:ident($($argument:ident: $Argument:ty),* $(; $($optional:ident: $Optional:ty),+)?) -> $Answer:ty = $body:expr;
    )+) => {$(
        $(#[doc = $docs])+
        #[uniffi::export($(default($($optional = None),+))?)]
        fn $name($($argument: $Argument,)* $($($optional: Option<$Optional>),+)?) -> Result<$Answer, KickoffException> {
            $crate::guard(|| Ok($body))
        }
    )+};
}

/// Declares methods of `$Object`, which wraps the core's value. The rows call that value `$inner`.
macro_rules! methods {
    ($inner:ident: $Object:ident => $(
        $(#[doc = $docs:tt])+
        $name:ident($($argument:ident: $Argument:ty),* $(; $($optional:ident: $Optional:ty),+)?) -> $Answer:ty = $body:expr;
    )+) => {
        #[uniffi::export]
        impl $Object {$(
            $(#[doc = $docs])+
            #[uniffi::method($(default($($optional = None),+))?)]
            fn $name(
                &self,
                $($argument: $Argument,)*
                $($($optional: Option<$Optional>),+)?
            ) -> Result<$Answer, KickoffException> {
                let $inner = &self.0;
                $crate::guard(|| Ok($body))
            }
        )+}
    };
}

pub(crate) use functions;
pub(crate) use methods;
