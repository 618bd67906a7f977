//! The one kind of variable-length field in a record.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::memory;

/// Serde carries errors as text. This one must not be taken for damage.
pub(super) const NO_MEMORY: &str = "out of memory";

/// A count and then the items. It borrows when saving. When loading it grows, fallibly, only as items arrive, so a
/// damaged count costs nothing.
#[derive(Serialize)]
#[serde(transparent)]
pub(super) struct List<'a, T: Clone>(Cow<'a, [T]>);

impl<T: Clone> List<'_, T> {
    pub fn into_vec(self) -> Vec<T> {
        self.0.into_owned()
    }
}

impl<'a, T: Clone> From<&'a [T]> for List<'a, T> {
    fn from(items: &'a [T]) -> Self {
        Self(items.into())
    }
}

impl<T: Clone> From<Vec<T>> for List<'_, T> {
    fn from(items: Vec<T>) -> Self {
        Self(items.into())
    }
}

impl<'de, T: Clone + Deserialize<'de>> Deserialize<'de> for List<'_, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Items(PhantomData)).map(Self::from)
    }
}

struct Items<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Items<T> {
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Vec<T>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = source.next_element()? {
            memory::push(&mut items, item).map_err(|_| de::Error::custom(NO_MEMORY))?;
        }
        Ok(items)
    }
}
