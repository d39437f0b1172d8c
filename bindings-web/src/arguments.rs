//! A call's options, read strictly from the JSON that the JavaScript half wrote.

use std::fmt::Display;

use kickoff::{Error, Json, JsonObject, Result};
use serde::{
    Deserializer,
    de::{
        DeserializeOwned, Error as _, Expected, IntoDeserializer, Unexpected, Visitor,
        value::{MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};

/// The options that nothing has taken yet.
pub struct Arguments {
    left: JsonObject,
    known: Vec<&'static str>,
    null_is_absent: bool,
}

impl Arguments {
    /// Reads a JSON object.
    pub fn parse(json: &str) -> Result<Self> {
        let left = serde_json::from_str(json).map_err(|cause| invalid("", cause))?;
        Ok(Self { left, known: Vec::new(), null_is_absent: false })
    }

    /// Reads a JSON object whose options are all fields of `T`.
    pub fn whole<T: DeserializeOwned>(json: &str) -> Result<T> {
        let mut arguments = Self::parse(json)?;
        let value = arguments.fields();
        arguments.finish()?;
        value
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

    /// Takes the options that are fields of `T`, all of which have defaults. `null` selects the default too.
    pub fn optional_fields<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.null_is_absent = true;
        self.fields()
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
        let fields = fields.filter(|(_, Strict(value))| !(self.null_is_absent && value.is_null()));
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
///
/// Each method offers its visitor only the kinds of value that it asked for, which keeps the client's code small.
struct Strict(Json);

impl Strict {
    fn is_not(&self, expected: &dyn Expected) -> serde_json::Error {
        let found = match &self.0 {
            Json::Null => Unexpected::Other("null"),
            Json::Bool(value) => Unexpected::Bool(*value),
            Json::Number(_) => Unexpected::Other("number"),
            Json::String(_) => Unexpected::Other("string"),
            Json::Array(_) => Unexpected::Other("array"),
            Json::Object(_) => Unexpected::Other("object"),
        };
        serde_json::Error::invalid_type(found, expected)
    }
}

impl<'de> Deserializer<'de> for Strict {
    type Error = serde_json::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.0 {
            Json::Null => visitor.visit_unit(),
            Json::Bool(value) => visitor.visit_bool(value),
            Json::Number(number) => number.deserialize_any(visitor),
            Json::String(text) => visitor.visit_string(text),
            Json::Array(_) => self.deserialize_seq(visitor),
            Json::Object(_) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Read<V::Value> {
        self.deserialize_map(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let Json::Object(fields) = self.0 else { return Err(self.is_not(&"an object")) };
        visitor.visit_map(MapDeserializer::new(fields.into_iter().map(|(name, value)| (name, Self(value)))))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let Json::Array(items) = self.0 else { return Err(self.is_not(&"an array")) };
        visitor.visit_seq(SeqDeserializer::new(items.into_iter().map(Self)))
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let Json::String(text) = self.0 else { return Err(self.is_not(&visitor)) };
        visitor.visit_string(text)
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
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, serde_json::Error> for Strict {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
