//! A call's options, read strictly from the JSON that the JavaScript half wrote.

use std::fmt::Display;

use kickoff::{Error, Json, JsonObject, Result};
use serde::{
    Deserializer,
    de::{
        DeserializeOwned, Error as _, IntoDeserializer, Unexpected, Visitor,
        value::{MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};

/// The options that nothing has taken yet.
pub struct Arguments {
    left: JsonObject,
    known: Vec<&'static str>,
}

impl Arguments {
    /// Reads a JSON object.
    pub fn parse(json: &str) -> Result<Self> {
        Ok(Self { left: serde_json::from_str(json).map_err(|cause| invalid("", cause))?, known: Vec::new() })
    }

    /// Takes one option. An absent one is `null`, which only an optional one accepts.
    pub fn named<T: DeserializeOwned>(&mut self, name: &'static str) -> Result<T> {
        self.known.push(name);
        match self.left.remove(name) {
            Some(value) => read(name, Strict(value)),
            None => read(name, Strict(Json::Null)).map_err(|_| missing(name)),
        }
    }

    /// Takes the options that are fields of `T`.
    pub fn fields<T: DeserializeOwned>(&mut self) -> Result<T> {
        read("", self)
    }

    /// Refuses any option that was not taken.
    pub fn finish(self) -> Result<()> {
        let Some(name) = self.left.keys().next() else { return Ok(()) };
        let known = if self.known.is_empty() { "none".to_owned() } else { self.known.join(", ") };
        Err(Error::invalid(format!("There is no option `{name:.80}`. This call takes: {known}.")))
    }
}

fn read<'de, T: DeserializeOwned>(name: &str, source: impl Deserializer<'de>) -> Result<T> {
    serde_path_to_error::deserialize(source).map_err(|cause| invalid_at(name, cause.path(), cause.inner()))
}

fn invalid_at(name: &str, path: &serde_path_to_error::Path, cause: &dyn Display) -> Error {
    invalid(format!("{name}.{path}").replace(".[", "[").trim_matches('.'), cause)
}

fn missing(name: &str) -> Error {
    Error::invalid(format!("The option `{name}` is missing."))
}

fn invalid(path: &str, cause: impl Display) -> Error {
    let subject = if path.is_empty() { "The options are".to_owned() } else { format!("The option `{path:.200}` is") };
    Error::invalid(format!("{subject} not valid: {:.300}.", cause.to_string()))
}

type Read<T> = serde_json::Result<T>;

/// Lets several structs share one flat object, which serde's `flatten` cannot do while it denies unknown fields.
impl<'de> Deserializer<'de> for &mut Arguments {
    type Error = serde_json::Error;

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, names: &'static [&str], visitor: V) -> Read<V::Value> {
        self.known.extend(names);
        let fields = names.iter().filter_map(|&name| Some((name, Strict(self.left.remove(name)?))));
        visitor.visit_map(MapDeserializer::new(fields))
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        Err(Self::Error::invalid_type(Unexpected::Map, &visitor))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

/// JSON in which an array is no struct. serde would read `draft: []` as the default draft.
struct Strict(Json);

impl<'de> Deserializer<'de> for Strict {
    type Error = serde_json::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.0 {
            Json::Array(items) => visitor.visit_seq(SeqDeserializer::new(items.into_iter().map(Self))),
            Json::Object(fields) => {
                visitor.visit_map(MapDeserializer::new(fields.into_iter().map(|(name, value)| (name, Self(value)))))
            }
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Read<V::Value> {
        if self.0.is_array() {
            return Err(Self::Error::invalid_type(Unexpected::Seq, &"an object"));
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&str],
        visitor: V,
    ) -> Read<V::Value> {
        self.0.deserialize_enum(name, variants, visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map identifier ignored_any
    }
}

impl IntoDeserializer<'_, serde_json::Error> for Strict {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
