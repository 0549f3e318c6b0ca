//! What a template's variables hold, and which of them it hands to other templates.

use php_ast::Span;

use std::collections::HashMap;

use super::Parser;
use super::lexer::Token;
use crate::scope::Mark;
use crate::value::{Derivation, Item, Node, Value};
use crate::{Carried, Handover, Recipient, VariableRead};

/// Twig's own variables, and the words of tags.
#[rustfmt::skip]
const NOT_VARIABLES: &[&str] = &[
    "FALSE", "NONE", "NULL", "TRUE", "_charset", "_context", "and", "as", "by", "from", "if", "ignore", "import",
    "in", "into", "missing", "only", "or", "varargs", "with", "xor",
];
/// The tags whose arguments are all expressions, or are all read by [`Parser::tag_arguments`].
#[rustfmt::skip]
const KNOWN_TAGS: &[&str] = &[
    "apply", "block", "do", "elseif", "embed", "extends", "for", "form_theme", "if", "include", "set", "trans", "with",
];

/// No arrow function has a longer list.
const MAX_PARAMETER_TOKENS: usize = 16;
const LOOP_KEYS: [&str; 7] = ["first", "index", "index0", "last", "length", "revindex", "revindex0"];
const THEME_BLOCKS: [&str; 9] =
    ["_attributes", "_end", "_errors", "_help", "_label", "_rest", "_row", "_start", "_widget"];

/// Where a variable comes from that the template has not set.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Outside {
    #[default]
    Context,
    /// The context, or else the template that is embedded here.
    ContextOrOther,
    GlobalsOnly,
    Unknown,
}

/// The state at the start of a tag with a body.
#[derive(Clone, Copy)]
pub struct Frame {
    mark: Mark,
    outside: Outside,
}

#[derive(Default)]
pub struct Loop<'a> {
    own_variables: Vec<&'a str>,
    /// The local variables that its body may set, as they are at the start of each round.
    at_start: HashMap<String, Node>,
    /// This many variables were read from outside before it.
    earlier_reads: usize,
}

/// The offset of the last `set` of each name. It may have more names than are set.
pub fn last_set(text: &str) -> HashMap<&str, usize> {
    let mut last = HashMap::new();
    for (offset, keyword) in text.match_indices("set") {
        let rest = &text[offset + keyword.len()..];
        if rest.starts_with(char::is_whitespace) && !text[..offset].ends_with(char::is_alphanumeric) {
            let names = rest.split(['=', '%', '{']).next().unwrap_or_default();
            last.extend(names.split(',').map(|name| (name.trim().trim_end_matches(['-', ' ']), offset)));
        }
    }
    last
}

impl Outside {
    fn variable(self, name: &str, span: Span) -> Node {
        match self {
            Self::Context | Self::ContextOrOther => Node::derived(span, Derivation::Context(name.to_owned())),
            Self::GlobalsOnly => Node::derived(span, Derivation::Global(name.to_owned())),
            Self::Unknown => Node::unknown(span),
        }
    }
}

impl<'a> Parser<'a> {
    pub(super) fn read_variable(&mut self, name: &'a str, span: Span) -> Node {
        if let Some(local) = self.scope.get(name, span) {
            return local;
        }
        if NOT_VARIABLES.contains(&name) || self.imports.contains_key(name) {
            return Node::unknown(span);
        }
        let value = self.outside.variable(name, span);
        let is_in_known_tag = self.tag.is_none_or(|tag| KNOWN_TAGS.contains(&tag));
        let is_guarded = self.open_tags.iter().any(|open| open.name == "guard");
        let is_required = is_in_known_tag && !is_guarded && self.outside != Outside::ContextOrOther;
        let read = VariableRead { name: self.word(name), value: value.clone(), is_required };
        self.facts.flow.variables.push(read);
        value
    }

    pub(super) fn read_attribute(&mut self, receiver: Node, name: Node, is_call: bool) -> Node {
        let attribute = Node::derived(receiver.span, Derivation::Attribute { receiver, name, is_call });
        self.facts.flow.attributes.push(attribute.clone());
        attribute
    }

    /// After `is defined`, `??` or `default`, nothing on the way to this value need exist.
    pub(super) fn guard(&mut self, value: &Node) {
        let flow = &mut self.facts.flow;
        let mut step = value;
        loop {
            match step.derivation() {
                Some(Derivation::Attribute { receiver, name, .. } | Derivation::Index { receiver, key: name }) => {
                    flow.guarded_attributes.extend(name.text().map(str::to_owned));
                    step = receiver;
                }
                Some(Derivation::Filter { input, .. }) => step = input,
                Some(Derivation::Context(name) | Derivation::Global(name)) => {
                    flow.guarded_variables.insert(name.clone());
                    return;
                }
                _ => return,
            }
        }
    }

    pub(super) fn frame(&self) -> Frame {
        Frame { mark: self.scope.mark(), outside: self.outside }
    }

    pub(super) fn leave(&mut self, frame: Frame) {
        self.scope.leave(frame.mark);
        self.outside = frame.outside;
    }

    /// What is set outside its blocks goes to the embedded template.
    pub(super) fn end_embed(&mut self, template: Node, frame: Frame) {
        let assigned = self.scope.leave(frame.mark).into_iter().map(|(name, value)| Item::keyed(&name, value));
        self.outside = frame.outside;
        self.hand_over(Recipient::Template(template), Node::array(self.span, assigned), false);
    }

    /// Only what was there before the loop outlasts it.
    pub(super) fn end_loop(&mut self, frame: Frame) {
        let ended = self.open_loops.pop().unwrap_or_default();
        for (name, inside) in self.scope.leave(frame.mark) {
            let at_start = ended.at_start.get(&name);
            let is_unchanged = at_start
                .and_then(Node::derivation)
                .zip(inside.derivation())
                .is_some_and(|(start, end)| std::ptr::eq(start, end));
            if is_unchanged || ended.own_variables.contains(&name.as_str()) {
                continue;
            }
            let flow = &mut self.facts.flow;
            let reads = flow.variables[ended.earlier_reads..].iter().filter(|read| read.name.text() == Some(&name));
            let variables = reads.map(|read| &read.value).chain(at_start);
            flow.carried.extend(variables.map(|variable| Carried { variable: variable.clone(), next: inside.clone() }));
            if let Some(before) = self.scope.get(&name, inside.span) {
                self.scope.assign(&name, Node::new(inside.span, Value::Either(vec![before, inside])));
            }
        }
    }

    /// What is set in a branch outlasts it.
    pub(super) fn leave_branch(&mut self, frame: Frame) {
        let (outside, span) = (self.outside, self.span);
        self.scope.leave_branch(frame.mark, |name| outside.variable(name, span));
    }

    fn names(&mut self) -> Vec<&'a str> {
        let mut names = Vec::from_iter(self.name());
        while self.eat(",") {
            names.extend(self.name());
        }
        names
    }

    pub(super) fn set_variables(&mut self) {
        let names = self.names();
        self.eat("=");
        let values = Node::array(self.span, self.items(None));
        for (position, name) in names.into_iter().enumerate() {
            self.scope.assign(name, Node { span: self.span, ..values.at(position).clone() });
        }
    }

    pub(super) fn begin_loop(&mut self) {
        let names = self.names();
        self.eat("in");
        let iterated = self.expression();
        let span = self.span;
        let mut at_start = self.scope.snapshot();
        at_start.retain(|name, _| self.last_set.get(name.as_str()).is_some_and(|offset| *offset > span.start as usize));
        for (name, variable) in &mut at_start {
            self.scope.assign(name, variable.clone());
            *variable = self.scope.get(name, span).unwrap_or_default();
        }
        // Its `parent` is the context around it.
        let parent = Item::keyed("parent", Node::unknown(span));
        let counters = LOOP_KEYS.map(|key| Item::keyed(key, Node::default()));
        self.scope.assign("loop", Node::array(span, counters.into_iter().chain([parent])));
        for name in &names {
            self.scope.assign(name, Node::unknown(span));
        }
        if let Some(name) = names.last() {
            self.scope.assign(name, Node::derived(span, Derivation::Element(iterated)));
        }
        let earlier_reads = self.facts.flow.variables.len();
        self.open_loops.push(Loop { own_variables: [names, vec!["loop"]].concat(), at_start, earlier_reads });
    }

    /// `{% do a = 1 %}`, also with a list or a hash of names.
    pub(super) fn assign_in_do(&mut self) {
        let Some(sign) = self.tokens.iter().rposition(|(token, _)| *token == Token::Punctuation("=")) else { return };
        for (token, span) in &self.tokens[sign..] {
            if let (&Token::Name(name), &span) = (token, span) {
                let before = self.scope.get(name, span).unwrap_or_else(|| self.outside.variable(name, span));
                self.scope.assign(name, Node::new(span, Value::Either(vec![before, Node::unknown(span)])));
            }
        }
    }

    /// `(a, b) => …` or `a => …`. A filter calls it with each element of its input.
    pub(super) fn arrow_function(&mut self) -> Option<Node> {
        let is_in_list = |token: &Token<'_>| matches!(token, Token::Name(_) | Token::Punctuation("," | "(" | ")"));
        let length =
            self.tokens.iter().rev().take(MAX_PARAMETER_TOKENS).take_while(|(token, _)| is_in_list(token)).count();
        let (rest, list) = self.tokens.split_at(self.tokens.len() - length);
        let is_one_list = match list {
            [(Token::Name(_), _)] => true,
            [(Token::Punctuation(")"), _), inside @ .., (Token::Punctuation("("), _)] => {
                inside.iter().all(|(token, _)| !matches!(token, Token::Punctuation("(" | ")")))
            }
            _ => false,
        };
        if !is_one_list || !matches!(rest.last(), Some((Token::Punctuation("=>"), _))) {
            return None;
        }
        let (frame, span) = (self.frame(), self.span);
        let mut position = 0;
        while !self.eat("=>") {
            let Some(Token::Name(parameter)) = self.next() else { continue };
            let value = match &self.filtered {
                Some((filter, input)) if *filter == "sort" || position == usize::from(*filter == "reduce") => {
                    Node::derived(span, Derivation::Element(input.clone()))
                }
                _ => Node::unknown(span),
            };
            self.scope.assign(parameter, value);
            position += 1;
        }
        let result = self.expression();
        self.leave(frame);
        Some(Node::derived(span, Derivation::Variable { name: String::new(), value: result }))
    }

    /// A template can be its own form's theme. The form then gives such a block its variables.
    pub(super) fn begin_block(&mut self, name: &str, has_body: bool) {
        self.hand_over(Recipient::Block(name.to_owned()), Node::default(), true);
        let is_theme = THEME_BLOCKS.iter().any(|ending| name.ends_with(ending))
            && ["form_theme", "_self"].iter().all(|word| self.source.text.contains(word));
        if is_theme {
            let outside = std::mem::replace(&mut self.outside, Outside::Unknown);
            if !has_body {
                self.items(None);
                self.outside = outside;
            }
        }
    }

    pub(super) fn begin_macro(&mut self, of: &str) {
        self.outside = Outside::GlobalsOnly;
        self.eat("(");
        let mut position = 0;
        while let Some(name) = self.name() {
            let parameter = Derivation::MacroParameter { of: of.to_owned(), position, name: name.to_owned() };
            self.scope.assign(name, Node::derived(self.span, parameter));
            if self.eat_any(&["=", ":"]) {
                self.expression();
            }
            self.eat(",");
            position += 1;
        }
    }

    /// `with {…} only`, of which each part can be left out.
    pub(super) fn passed_variables(&mut self) -> (Node, bool) {
        self.eat("missing");
        self.eat("with");
        let has_variables = !self.tokens.is_empty() && self.peek() != Some("only");
        let variables = if has_variables { self.expression() } else { Node::default() };
        (variables, !self.eat("only"))
    }

    /// For the body of `with`, `embed` or a component.
    pub(super) fn begin_with(&mut self, variables: &Node, outside: Outside) {
        let variables = if let [only] = variables.origins()[..] { only } else { variables };
        let is_literal = variables.is_array() && variables.items().iter().all(|item| item.name().is_some());
        if !is_literal && !variables.is_null() {
            self.outside = Outside::Unknown;
        } else if self.outside == Outside::Context || outside == Outside::Unknown {
            self.outside = outside;
        } else if self.outside == Outside::GlobalsOnly && outside == Outside::ContextOrOther {
            self.outside = Outside::Unknown;
        }
        for (name, value) in variables.entries() {
            self.scope.assign(name, value.clone());
        }
    }

    /// In a component's content, `this` is that component.
    pub(super) fn begin_component(&mut self) {
        let own = ["this", "computed"].map(|name| Item::keyed(name, Node::unknown(self.span)));
        self.begin_with(&Node::array(self.span, own), Outside::ContextOrOther);
    }

    pub(super) fn hand_over(&mut self, to: Recipient, variables: Node, with_context: bool) {
        let locals = if with_context { self.scope.snapshot() } else { Default::default() };
        let is_open = with_context && matches!(self.outside, Outside::ContextOrOther | Outside::Unknown);
        let with_context = with_context && matches!(self.outside, Outside::Context | Outside::ContextOrOther);
        self.facts.flow.handovers.push(Handover { to, variables, locals, with_context, is_open });
    }

    /// `{% types { post: 'App\\Entity\\Post', tags?: 'string[]' } %}`
    pub(super) fn declare_types(&mut self) {
        while let Some(token) = self.next() {
            if let Token::Name(name) = token
                && (self.eat("?:") || self.eat_any(&["?", ":"]))
            {
                self.eat(":");
                if let Some(Token::Literal(written)) = self.next() {
                    self.declare_type(name, &written);
                }
            }
        }
    }

    /// `{# @var post \App\Entity\Post #}`, as editors read it, in either order.
    pub(super) fn declare_in_comment(&mut self, comment: &str) {
        for declaration in comment.split("@var ").skip(1) {
            let words: Vec<&str> = declaration.split_whitespace().take(2).collect();
            match words[..] {
                [class, name] | [name, class] if class.contains('\\') => {
                    self.declare_type(name.trim_start_matches('$'), class);
                }
                _ => {}
            }
        }
    }

    fn declare_type(&mut self, name: &str, written: &str) {
        self.facts.flow.declared.insert(name.to_owned(), written.to_owned());
    }
}
