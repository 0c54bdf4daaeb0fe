//! The bot's side of the conversation with the arena. You should not need to change it.
#![allow(dead_code)] // No bot uses all of it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::ops::Index;

/// Plain data, as in JSON. Indexing gives `Nil` for what is not there.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Nil,
    Bool(bool),
    Int(i128),
    Float(f64),
    Str(String),
    List(Vec<Value>),
    Map(BTreeMap<String, Value>),
}

impl Value {
    /// Such as `Value::map([("kind", "take".into()), ("slot", Value::Int(0))])`.
    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::Map(entries.into_iter().map(|(k, v)| (k.into(), v)).collect())
    }

    pub fn as_bool(&self) -> Option<bool> {
        match *self {
            Self::Bool(flag) => Some(flag),
            _ => None,
        }
    }

    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Self::Int(number) => number.try_into().ok(),
            _ => None,
        }
    }

    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Str(text) => Some(text),
            _ => None,
        }
    }

    /// Of a list. Anything else has none.
    pub fn items(&self) -> &[Value] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }
}

impl Index<&str> for Value {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        match self {
            Self::Map(entries) => entries.get(key).unwrap_or(&Self::Nil),
            _ => &Self::Nil,
        }
    }
}

impl Index<usize> for Value {
    type Output = Value;

    fn index(&self, index: usize) -> &Value {
        self.items().get(index).unwrap_or(&Self::Nil)
    }
}

impl PartialEq<&str> for Value {
    fn eq(&self, text: &&str) -> bool {
        self.as_str() == Some(text)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}

/// Random numbers, by SplitMix64.
pub struct Random(u64);

impl Random {
    pub fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    }

    /// From 0 up to, but not including, `bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        (self.next_u64() % bound as u64) as usize
    }

    /// From 0 up to, but not including, 1.
    pub fn fraction(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// One decision.
pub struct Turn<'a> {
    /// game, rules_version, seat, players, options, limits, params, seed
    pub start: &'a Value,
    /// All that this seat may know now.
    pub view: &'a Value,
    /// What it saw since its last decision.
    pub events: &'a [Value],
    /// The actions that it may return. Never empty.
    pub legal: &'a [Value],
    pub bank_ms: i64,
    /// Seeded for the match.
    pub random: &'a mut Random,
    /// Set it to attach a short text to the move.
    pub note: String,
}

pub struct Arena {
    outbox: File,
}

impl Arena {
    /// Takes stdout for the protocol. What you print then goes to stderr, the bot's log.
    pub fn connect() -> io::Result<Self> {
        take_stdout().map(|outbox| Self { outbox })
    }

    /// Plays one match, calling `act` for each decision.
    pub fn play(mut self, mut act: impl FnMut(&mut Turn) -> Value) -> io::Result<()> {
        let mut inbox = io::stdin().lock();
        let (mut start, mut random) = (Value::Nil, Random(0));
        while !inbox.fill_buf()?.is_empty() {
            let message = read_value(&mut inbox)?;
            if message["type"] == "start" {
                start = message;
                if let Value::Int(seed) = start["seed"] {
                    random = Random(seed as u64);
                }
                self.send(&Value::map([("type", "ready".into())]))?;
            } else if message["type"] == "act" {
                let mut turn = Turn {
                    start: &start,
                    view: &message["view"],
                    events: message["events"].items(),
                    legal: message["legal"].items(),
                    bank_ms: message["bank_ms"].as_i64().unwrap_or(0),
                    random: &mut random,
                    note: String::new(),
                };
                self.send(&Value::map([
                    ("type", "action".into()),
                    ("id", message["id"].clone()),
                    ("action", act(&mut turn)),
                    ("note", Value::Str(turn.note.chars().take(200).collect())),
                ]))?;
            }
        }
        Ok(())
    }

    fn send(&mut self, message: &Value) -> io::Result<()> {
        let mut bytes = Vec::new();
        pack(&mut bytes, message);
        io::stdout().flush()?;
        self.outbox.write_all(&bytes)
    }
}

#[cfg(unix)]
fn take_stdout() -> io::Result<File> {
    use std::os::unix::io::AsFd;
    extern "C" {
        fn dup2(from: i32, to: i32) -> i32;
    }
    let outbox = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: both descriptors are open, and stay open.
    match unsafe { dup2(2, 1) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(outbox.into()),
    }
}

#[cfg(windows)]
fn take_stdout() -> io::Result<File> {
    use std::os::windows::io::{AsHandle, AsRawHandle, RawHandle};
    const STD_OUTPUT_HANDLE: i32 = -11;
    extern "system" {
        fn SetStdHandle(which: i32, handle: RawHandle) -> i32;
    }
    let outbox = io::stdout().as_handle().try_clone_to_owned()?;
    // SAFETY: the handle is open, and stays open.
    match unsafe { SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle()) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(outbox.into()),
    }
}

/// As much of msgpack as the arena speaks: every type but binary data and extensions.
fn read_value(input: &mut impl Read) -> io::Result<Value> {
    let tag = read_bits(input, 1)?;
    let size = match tag {
        0x80..=0x9f => tag & 0x0f,
        0xa0..=0xbf => tag & 0x1f,
        0xd9..=0xdb => read_bits(input, 1 << (tag - 0xd9))?,
        0xdc..=0xdf => read_bits(input, 2 << (tag & 1))?,
        _ => 0,
    };
    Ok(match tag {
        0x00..=0x7f | 0xe0..=0xff => Value::Int((tag as i8).into()),
        0xc0 => Value::Nil,
        0xc2 | 0xc3 => Value::Bool(tag == 0xc3),
        0xca => Value::Float(f32::from_bits(read_bits(input, 4)? as u32).into()),
        0xcb => Value::Float(f64::from_bits(read_bits(input, 8)?)),
        0xcc..=0xcf => Value::Int(read_bits(input, 1 << (tag - 0xcc))?.into()),
        0xd0..=0xd3 => {
            let width = 1 << (tag - 0xd0);
            let sign = 1 << (8 * width - 1);
            Value::Int((i128::from(read_bits(input, width)?) ^ sign) - sign)
        }
        0xa0..=0xbf | 0xd9..=0xdb => {
            let mut bytes = vec![0; size as usize];
            input.read_exact(&mut bytes)?;
            Value::Str(String::from_utf8_lossy(&bytes).into())
        }
        0x90..=0x9f | 0xdc | 0xdd => {
            let items = (0..size).map(|_| read_value(input));
            Value::List(items.collect::<io::Result<_>>()?)
        }
        0x80..=0x8f | 0xde | 0xdf => {
            let mut entries = BTreeMap::new();
            for _ in 0..size {
                let key = read_value(input)?.as_str().unwrap_or_default().into();
                entries.insert(key, read_value(input)?);
            }
            Value::Map(entries)
        }
        _ => return Err(io::ErrorKind::InvalidData.into()),
    })
}

fn read_bits(input: &mut impl Read, width: usize) -> io::Result<u64> {
    let mut bytes = [0; 8];
    input.read_exact(&mut bytes[8 - width..])?;
    Ok(u64::from_be_bytes(bytes))
}

/// Always takes a type's widest form, which is as valid as its shortest.
fn pack(out: &mut Vec<u8>, value: &Value) {
    let mut head = |tag: u8, bits: u64, width: usize| {
        out.push(tag);
        out.extend(&bits.to_be_bytes()[8 - width..]);
    };
    match value {
        Value::Nil => head(0xc0, 0, 0),
        Value::Bool(flag) => head(0xc2 + u8::from(*flag), 0, 0),
        Value::Int(number) => head(if *number < 0 { 0xd3 } else { 0xcf }, *number as u64, 8),
        Value::Float(number) => head(0xcb, number.to_bits(), 8),
        Value::Str(text) => {
            head(0xdb, text.len() as u64, 4);
            out.extend(text.as_bytes());
        }
        Value::List(items) => {
            head(0xdd, items.len() as u64, 4);
            items.iter().for_each(|item| pack(out, item));
        }
        Value::Map(entries) => {
            head(0xdf, entries.len() as u64, 4);
            for (key, item) in entries {
                pack(out, &key.as_str().into());
                pack(out, item);
            }
        }
    }
}
