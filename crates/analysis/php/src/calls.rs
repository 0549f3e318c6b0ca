//! The calls in a file or in the whole project, with their receivers and arguments as values.

use php_ast::Span;
use rustc_hash::FxHashMap;
use source::{File, FileRange};
use syntax::php::{CONSTRUCTOR, Call, CallKind, Form, TypeId};
use syntax::value::{Node, SourceText};

use crate::{ClassRef, Model};

/// The project's calls by [`CallRef::name`], each with the position of its file and its offset in that.
pub(crate) type CallIndex<'a> = FxHashMap<&'a str, Vec<((usize, u32), CallRef<'a>)>>;

#[derive(Clone, Copy)]
pub struct CallRef<'a> {
    pub file: &'a File,
    call: &'a Call,
}

impl<'a> CallRef<'a> {
    /// They come in the order in which they run.
    pub fn all_in(file: &'a File) -> impl DoubleEndedIterator<Item = Self> {
        file.php().calls.iter().map(move |call| Self { file, call })
    }

    pub fn methods_in(file: &'a File, names: &[&str]) -> impl DoubleEndedIterator<Item = Self> {
        Self::all_in(file).filter(|call| call.kind() == CallKind::Method && names.contains(&call.name()))
    }

    pub fn kind(self) -> CallKind {
        self.call.kind
    }

    /// The method or function as it is written. `new` calls the constructor.
    pub fn name(self) -> &'a str {
        if self.kind() == CallKind::New { CONSTRUCTOR } else { self.file.slice(self.call.name) }
    }

    pub fn path(self) -> &'a str {
        &self.file.path
    }

    /// Where the method, the function or the class of `new` is named.
    pub fn span(self) -> Span {
        self.call.name
    }

    pub fn place(self) -> FileRange {
        self.file.place(self.span())
    }

    /// A slice of [`Self::name`] as a value, which knows where it is written.
    pub fn name_part(self, slice: &str) -> Node {
        let source = SourceText::new(self.path(), self.file.text());
        source.word(source.span_of(slice))
    }

    /// For `$this`, a static call and `new`, it is the class's full name. For a function, it is that of the function.
    pub fn receiver(self) -> &'a Node {
        self.file.node(self.call.receiver)
    }

    pub fn receiver_type(self) -> TypeId {
        self.file.php().expression(self.call.receiver).type_id
    }

    pub fn arguments(self) -> &'a Node {
        self.file.node(self.call.arguments)
    }

    /// The first argument, if it is a plain string. Asking for this is much cheaper than for [`Self::arguments`].
    pub fn first_string(self) -> Option<&'a str> {
        let facts = self.file.php();
        facts.string(facts.entries(self.call.arguments).first()?.value)
    }

    /// Whether `...` spreads an array over the arguments.
    pub fn has_spread(self) -> bool {
        self.arguments().items().iter().any(|item| self.file.slice(item.node.span).starts_with("..."))
    }

    pub fn is_static(self) -> bool {
        matches!(self.file.php().expression(self.call.receiver).form, Form::Name(_))
    }

    pub fn is_on_this(self) -> bool {
        self.written_receiver() == "$this"
    }

    pub fn is_on_parent(self) -> bool {
        self.kind() == CallKind::Method && self.written_receiver().eq_ignore_ascii_case("parent")
    }

    /// The named class that the call stands in.
    pub fn owner(self) -> Option<ClassRef<'a>> {
        ClassRef::around(self.file, self.span())
    }

    /// The full name of [`Self::owner`]. It is empty outside a class.
    pub fn owner_name(self) -> &'a str {
        self.owner().map_or("", ClassRef::name)
    }

    /// Tells the methods of a file apart: it is where the one that has the call begins, or zero outside any.
    pub fn function(self) -> u32 {
        let members = self.owner().into_iter().flat_map(|class| &class.get().members);
        let mut declarations = members.map(|member| &member.declaration);
        declarations.find(|declaration| declaration.has(self.span())).map_or(0, |declaration| declaration.whole.start)
    }

    fn written_receiver(self) -> &'a str {
        self.file.slice(self.file.php().expression(self.call.receiver).span)
    }
}

impl<'a> ClassRef<'a> {
    /// The calls in its code of the methods of these names.
    pub fn calls(self, methods: &[&str]) -> impl DoubleEndedIterator<Item = CallRef<'a>> {
        CallRef::methods_in(self.file(), methods).filter(move |call| call.owner() == Some(self))
    }

    /// Its call of `parent::method(…)`.
    pub fn parent_call(self, method: &str) -> Option<CallRef<'a>> {
        self.calls(&[method]).find(|call| call.is_on_parent())
    }
}

impl<'a> Model<'a> {
    /// The project's calls whose names pass the test, in the order of their places. This parses every PHP file.
    pub fn calls_named(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<CallRef<'a>> {
        let index = self.calls.get_or_init(|| {
            let mut index = CallIndex::default();
            for (position, file) in self.files.all_php().into_iter().enumerate() {
                for call in CallRef::all_in(file) {
                    index.entry(call.name()).or_default().push(((position, call.span().start), call));
                }
            }
            index
        });
        let named = index.iter().filter(|(name, _)| is_wanted(name));
        let mut calls: Vec<_> = named.flat_map(|(_, calls)| calls).collect();
        calls.sort_by_key(|(place, _)| *place);
        calls.into_iter().map(|(_, call)| *call).collect()
    }
}
