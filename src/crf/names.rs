//! The names of features or labels, and their numbers.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use super::structure::MAX_COUNT;
use crate::error::{Result, invalid, require};
use crate::memory;

/// Distinct names, numbered from 0.
#[derive(Debug, Default)]
pub(crate) struct Names {
    /// Each name, and a NUL after it for C.
    text: String,
    ends: Vec<usize>,
    numbers: HashTable<Entry>,
    hasher: RandomState,
    /// For names that were given in another form: their NFC, and the number that each of those stands for.
    aliases: Option<Box<(Names, Vec<u32>)>>,
}

/// The name in NFC, unless it is that already.
#[inline]
fn composed(name: &str) -> Result<Option<String>> {
    if name.is_ascii() || is_nfc_quick(name.chars()) == IsNormalized::Yes {
        return Ok(None);
    }
    let mut text = String::new();
    // As a trait object, so that the library holds one copy of the normaliser.
    for character in (&mut name.chars() as &mut dyn Iterator<Item = char>).nfc() {
        text.try_reserve(character.len_utf8()).map_err(|_| memory::exhausted::<u8>(2 * text.len()))?;
        text.push(character);
    }
    Ok((text != name).then_some(text))
}

/// Says where a name is, so that a lookup goes from the table straight to the text.
#[derive(Clone, Copy, Debug)]
struct Entry {
    start: u32,
    length: u32,
    number: u32,
}

impl Entry {
    #[inline]
    fn bytes(self, text: &str) -> &[u8] {
        &text.as_bytes()[self.start as usize..][..self.length as usize]
    }
}

/// Cuts UTF-8 into names of the given lengths in bytes.
pub(crate) fn split<'a>(
    text: &'a [u8],
    lengths: impl ExactSizeIterator<Item = usize>,
    what: &str,
) -> Result<Vec<&'a str>> {
    let mut rest = str::from_utf8(text).map_err(|_| invalid!("{what} are not valid UTF-8"))?;
    let names = memory::try_collect(lengths.map(|length| {
        let name;
        (name, rest) = rest.split_at_checked(length).ok_or_else(|| invalid!("{what} do not fit their lengths"))?;
        Ok(name)
    }))?;
    require!(rest.is_empty(), "{what} do not fit their lengths");
    Ok(names)
}

impl Names {
    /// Keeps the names as they are spelled.
    pub fn new<'a>(names: impl Iterator<Item = &'a str>, what: &str) -> Result<Self> {
        let mut all = Self::default();
        for name in names {
            require!(all.find_exactly(name).is_none(), "{what} has {name:?} twice");
            let number = all.push(name)?;
            if let Some(composed) = composed(name)? {
                let (aliases, numbers) = &mut **all.aliases.get_or_insert_default();
                if aliases.find_exactly(&composed).is_none() {
                    aliases.push(&composed)?;
                    memory::push(numbers, number)?;
                }
            }
        }
        Ok(all)
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// The name with its NUL.
    pub fn terminated(&self, number: usize) -> Option<&str> {
        let end = *self.ends.get(number)?;
        Some(&self.text[number.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }

    pub fn get(&self, number: usize) -> Option<&str> {
        self.terminated(number).map(|name| &name[..name.len() - 1])
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).filter_map(|number| self.get(number))
    }

    #[inline]
    fn find_exactly(&self, name: &str) -> Option<u32> {
        let name = name.as_bytes();
        self.numbers.find(self.hasher.hash_one(name), |entry| entry.bytes(&self.text) == name).map(|entry| entry.number)
    }

    /// Looks for the name as it is spelled, and then for one with the same NFC.
    #[inline]
    pub fn find(&self, name: &str) -> Result<Option<u32>> {
        self.find_exactly(name).map_or_else(|| self.find_equivalent(name), |number| Ok(Some(number)))
    }

    /// The same for many, with `missing` for a name that is not found.
    pub fn find_all(&self, names: &[&str], missing: u32) -> Result<Vec<u32>> {
        // A loop that cannot fail lets the lookups' cache misses overlap.
        let mut numbers = memory::collect(names.iter().map(|name| self.find_exactly(name).unwrap_or(missing)))?;
        for (number, name) in numbers.iter_mut().zip(names) {
            if *number == missing && (self.aliases.is_some() || !name.is_ascii()) {
                *number = self.find_equivalent(name)?.unwrap_or(missing);
            }
        }
        Ok(numbers)
    }

    fn find_equivalent(&self, name: &str) -> Result<Option<u32>> {
        let composed = composed(name)?;
        Ok(composed.as_ref().and_then(|composed| self.find_exactly(composed)).or_else(|| {
            let (aliases, numbers) = self.aliases.as_deref()?;
            aliases.find_exactly(composed.as_deref().unwrap_or(name)).map(|alias| numbers[alias as usize])
        }))
    }

    /// Adds a new name in NFC, so that composed and decomposed accents are the same.
    pub fn find_or_add(&mut self, name: &str) -> Result<u32> {
        self.find(name)?.map_or_else(|| self.push(composed(name)?.as_deref().unwrap_or(name)), Ok)
    }

    fn push(&mut self, name: &str) -> Result<u32> {
        let Self { text, ends, numbers, hasher, .. } = self;
        let number = ends.len();
        require!(number < MAX_COUNT, "there are more than {MAX_COUNT} distinct names");
        require!(text.len() + name.len() < u32::MAX as usize, "the distinct names come to more than 4 GiB");
        let entry = Entry { start: text.len() as u32, length: name.len() as u32, number: number as u32 };
        text.try_reserve(name.len() + 1).map_err(|_| memory::exhausted::<u8>(text.len() + name.len()))?;
        text.extend([name, "\0"]);
        memory::push(ends, text.len())?;
        let hash = |entry: &Entry| hasher.hash_one(entry.bytes(text));
        numbers.try_reserve(1, hash).map_err(|_| memory::exhausted::<Entry>(2 * number))?;
        numbers.insert_unique(hash(&entry), entry, hash);
        Ok(number as u32)
    }
}

/// Names are equal when they number the same strings alike.
impl PartialEq for Names {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.ends == other.ends
    }
}
