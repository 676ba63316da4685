//! The short ways to name players.

use limber_core::sequence::Selection;
use serde::de::value::{MapAccessDeserializer, MapDeserializer};
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use std::marker::PhantomData;

/// The keys of a `T`, or just a name, which stands for `{sequence: NAME}`.
#[derive(Debug, Clone)]
pub struct OrName<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OrName<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Either(PhantomData)).map(Self)
    }
}

struct Either<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a sequence's name, or keys and values")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<T, E> {
        T::deserialize(MapDeserializer::new([("sequence", name)].into_iter()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map))
    }
}

/// `stop` is either an element's end, or an order.
#[derive(Debug, Clone)]
pub enum Stop {
    At(f64),
    /// A number that was written as text.
    Quoted(String, f64),
    Players(Selection),
}

impl<'de> Deserialize<'de> for Stop {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::At(0.0))
    }
}

impl<'de> Visitor<'de> for Stop {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a number, a sequence's name, or keys and values")
    }

    fn visit_f64<E>(self, seconds: f64) -> Result<Self, E> {
        Ok(Self::At(seconds))
    }

    fn visit_i64<E>(self, seconds: i64) -> Result<Self, E> {
        Ok(Self::At(seconds as f64))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        match text.trim().parse() {
            Ok(seconds) if f64::is_finite(seconds) => Ok(Self::Quoted(text.into(), seconds)),
            _ => Either(PhantomData).visit_str(text).map(Self::Players),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self, A::Error> {
        Either(PhantomData).visit_map(map).map(Self::Players)
    }
}
