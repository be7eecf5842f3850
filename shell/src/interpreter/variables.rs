//! Variables and their scopes. Clones share whatever neither has changed.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

/// Namerefs that lead further than this are taken to be a loop.
const REFERENCE_HOPS: usize = 8;
/// About the bytes that a variable and an element take beyond their text.
const VARIABLE_WEIGHT: u64 = 128;
const ELEMENT_WEIGHT: u64 = 96;

/// An array's index or key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Index(i64),
    /// Sorts by its bucket in bash's hash table, so that keys come in the order that they do there.
    Name {
        bucket: u32,
        name: Rc<str>,
    },
}

impl Key {
    pub(super) fn name(name: &str) -> Self {
        let fnv = |hash: u32, byte: u8| hash.wrapping_mul(16_777_619) ^ u32::from(byte);
        Self::Name { bucket: name.bytes().fold(2_166_136_261, fnv) % 1024, name: name.into() }
    }

    fn bytes(&self) -> usize {
        if let Self::Name { name, .. } = self { name.len() } else { 0 }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => index.fmt(f),
            Self::Name { name, .. } => name.fmt(f),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Array {
    pub(super) is_associative: bool,
    elements: BTreeMap<Key, Rc<str>>,
    bytes: usize,
}

impl Array {
    pub(super) fn empty(is_associative: bool) -> Self {
        Self { is_associative, ..Self::default() }
    }

    pub(super) fn elements(&self) -> &BTreeMap<Key, Rc<str>> {
        &self.elements
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// The element that stands for the whole where no subscript is given.
    pub(super) fn first_key(&self) -> Key {
        if self.is_associative { Key::name("0") } else { Key::Index(0) }
    }

    /// The index after the highest.
    pub(super) fn end(&self) -> i64 {
        match self.elements.keys().next_back() {
            Some(Key::Index(last)) => last.saturating_add(1),
            _ => 0,
        }
    }

    pub(super) fn insert(&mut self, key: Key, value: Rc<str>) {
        self.remove(&key);
        self.bytes += key.bytes() + value.len();
        self.elements.insert(key, value);
    }

    pub(super) fn remove(&mut self, key: &Key) {
        self.bytes -= self.elements.remove(key).map_or(0, |old| key.bytes() + old.len());
    }
}

#[derive(Clone, Debug, Default)]
pub(super) enum Value {
    #[default]
    Unset,
    Scalar(Rc<str>),
    Array(Rc<Array>),
}

impl Value {
    pub(super) fn of(text: impl fmt::Display) -> Self {
        Self::Scalar(text.to_string().into())
    }

    pub(super) fn list(items: impl IntoIterator<Item = impl fmt::Display>) -> Self {
        let mut array = Array::default();
        for (index, item) in (0..).zip(items) {
            array.insert(Key::Index(index), item.to_string().into());
        }
        Self::Array(Rc::new(array))
    }

    pub(super) fn is_associative(&self) -> bool {
        matches!(self, Self::Array(array) if array.is_associative)
    }

    /// One element, or without a key the value as a scalar.
    pub(super) fn get(&self, key: Option<&Key>) -> Option<Rc<str>> {
        match (self, key) {
            (Self::Scalar(text), None | Some(Key::Index(0))) => Some(text.clone()),
            (Self::Array(array), Some(key)) => array.elements.get(key).cloned(),
            (Self::Array(array), None) => array.elements.get(&array.first_key()).cloned(),
            _ => None,
        }
    }

    /// A scalar is an array of one.
    pub(super) fn into_array(self) -> Rc<Array> {
        match self {
            Self::Array(array) => array,
            scalar => Self::list(scalar.get(None)).into_array(),
        }
    }
}

/// The letters of `declare`'s attributes, in the order in which it prints them.
pub(super) const ATTRIBUTES: &str = "inrxlu";

#[derive(Clone, Debug, Default)]
pub(super) struct Variable {
    pub(super) value: Value,
    attributes: u8,
}

#[derive(Clone, Copy)]
pub(super) enum Attribute {
    Integer,
    Reference,
    ReadOnly,
    Exported,
    Lower,
    Upper,
}

impl Attribute {
    pub(super) fn from_letter(letter: char) -> Option<Self> {
        let all = [
            Self::Integer,
            Self::Reference,
            Self::ReadOnly,
            Self::Exported,
            Self::Lower,
            Self::Upper,
        ];
        ATTRIBUTES.find(letter).map(|index| all[index])
    }
}

impl Variable {
    /// About the bytes that a scalar takes.
    pub(super) fn weight_of(name: &str, text: &str) -> u64 {
        VARIABLE_WEIGHT + name.len() as u64 + text.len() as u64
    }

    fn weight(&self, name: &str) -> u64 {
        match &self.value {
            Value::Unset => Self::weight_of(name, ""),
            Value::Scalar(text) => Self::weight_of(name, text),
            Value::Array(array) => {
                let elements = ELEMENT_WEIGHT * array.elements.len() as u64;
                Self::weight_of(name, "") + elements + array.bytes as u64
            }
        }
    }

    pub(super) fn is(&self, attribute: Attribute) -> bool {
        self.attributes & 1 << attribute as u8 != 0
    }

    pub(super) fn mark(&mut self, attribute: Attribute, on: bool) {
        self.attributes =
            self.attributes & !(1 << attribute as u8) | u8::from(on) << attribute as u8;
    }
}

#[derive(Clone, Default)]
struct Scope {
    variables: Rc<BTreeMap<Rc<str>, Variable>>,
    /// As opposed to the globals, or the assignments in front of one command.
    is_function: bool,
}

/// Which variable of a name is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    /// The one that is seen, or else a new global.
    Visible,
    /// The innermost function's own.
    Local,
    /// That of the scope which was opened last.
    Newest,
    Global,
}

#[derive(Clone, Copy, Default)]
struct Weights {
    present: u64,
    /// The sum over all changes of the larger of the variable's weights before and after.
    written: u64,
}

/// A variable that is open for a change, which is weighed when this is dropped.
pub(super) struct Change<'a> {
    name: &'a str,
    variable: &'a mut Variable,
    weight_before: u64,
    weights: &'a mut Weights,
}

impl Deref for Change<'_> {
    type Target = Variable;

    fn deref(&self) -> &Variable {
        self.variable
    }
}

impl DerefMut for Change<'_> {
    fn deref_mut(&mut self) -> &mut Variable {
        self.variable
    }
}

impl Drop for Change<'_> {
    fn drop(&mut self) {
        let weight = self.variable.weight(self.name);
        self.weights.present = self.weights.present - self.weight_before + weight;
        self.weights.written += weight.max(self.weight_before);
    }
}

#[derive(Clone)]
pub(super) struct Variables {
    scopes: Vec<Scope>,
    weights: Weights,
}

impl Default for Variables {
    fn default() -> Self {
        Self { scopes: vec![Scope::default()], weights: Weights::default() }
    }
}

impl Variables {
    /// About the bytes that they all take.
    pub(super) fn weight(&self) -> u64 {
        self.weights.present
    }

    /// Grows with each change by as much as the change can have copied.
    pub(super) fn written(&self) -> u64 {
        self.weights.written
    }

    /// Opens a scope, and gives what [`Self::close_scopes`] needs to end it.
    pub(super) fn open_scope(&mut self, is_function: bool) -> usize {
        self.scopes.push(Scope { is_function, ..Scope::default() });
        self.scopes.len() - 1
    }

    pub(super) fn close_scopes(&mut self, from: usize) {
        for scope in self.scopes.drain(from.clamp(1, self.scopes.len())..) {
            let weights = scope.variables.iter().map(|(name, variable)| variable.weight(name));
            self.weights.present -= weights.sum::<u64>();
        }
    }

    pub(super) fn is_in_function(&self) -> bool {
        self.scopes.iter().any(|scope| scope.is_function)
    }

    fn scope(&self, name: &str, reach: Reach) -> usize {
        let found = match reach {
            Reach::Visible => {
                self.scopes.iter().rposition(|scope| scope.variables.contains_key(name))
            }
            Reach::Local => self.scopes.iter().rposition(|scope| scope.is_function),
            Reach::Newest => Some(self.scopes.len() - 1),
            Reach::Global => None,
        };
        found.unwrap_or(0)
    }

    /// The variable of this very name, even if it is a nameref.
    pub(super) fn get(&self, name: &str) -> Option<&Variable> {
        self.scopes.iter().rev().find_map(|scope| scope.variables.get(name))
    }

    /// The name at the end of a chain of namerefs.
    pub(super) fn resolve<'a>(&'a self, mut name: &'a str) -> &'a str {
        for _ in 0..REFERENCE_HOPS {
            match self.get(name).filter(|it| it.is(Attribute::Reference)).map(|it| &it.value) {
                Some(Value::Scalar(target)) => name = target,
                _ => break,
            }
        }
        name
    }

    /// The variable, which is made if need be.
    pub(super) fn entry<'a>(&'a mut self, name: &'a str, reach: Reach) -> Change<'a> {
        let scope = self.scope(name, reach);
        let variables = Rc::make_mut(&mut self.scopes[scope].variables);
        let mut weight_before = 0;
        let entry = variables.entry(name.into()).and_modify(|it| weight_before = it.weight(name));
        Change { name, variable: entry.or_default(), weight_before, weights: &mut self.weights }
    }

    /// Sets a variable of the shell's own, whatever its attributes.
    pub(super) fn put(&mut self, name: &str, value: Value) {
        self.entry(name, Reach::Visible).value = value;
    }

    /// A local of the running function stays local, and so goes on hiding outer variables.
    pub(super) fn remove(&mut self, name: &str) {
        let scope = self.scope(name, Reach::Visible);
        if scope > 0 && scope == self.scope(name, Reach::Local) {
            *self.entry(name, Reach::Local) = Variable::default();
        } else if let Some(old) = Rc::make_mut(&mut self.scopes[scope].variables).remove(name) {
            self.weights.present -= old.weight(name);
        }
    }

    /// All that can be seen, by name.
    pub(super) fn visible(&self) -> BTreeMap<&str, &Variable> {
        self.scopes
            .iter()
            .flat_map(|scope| &*scope.variables)
            .map(|(name, it)| (&**name, it))
            .collect()
    }

    /// What programs are given. A local that hides an exported variable is exported too.
    pub(super) fn environment(&self) -> BTreeMap<String, String> {
        let mut environment = BTreeMap::new();
        for (name, variable) in self.scopes.iter().flat_map(|scope| &*scope.variables) {
            if let Value::Scalar(text) = &variable.value
                && (variable.is(Attribute::Exported) || environment.contains_key(&**name))
            {
                environment.insert(name.to_string(), text.to_string());
            }
        }
        environment
    }
}
