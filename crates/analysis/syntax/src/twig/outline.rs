//! A template's blocks and translated messages, both of which depend on the tags and components around them.

use crate::value::Escapes;
use crate::value::SourceText;
use crate::value::span_of;

use super::elements::Element;
use super::lexer::Tag;
use super::tokens::Tokens;
use crate::value::Node;
use crate::{BlockMention, BlockRole, Message, MessageKind, Module, Parent};

/// Each of these displays a block that is inside it.
const CAPTURES: [&str; 2] = ["set", "apply"];

enum Scope {
    /// With its index among the modules.
    Module(usize),
    /// With the domain of its own `trans_default_domain`, or null.
    Block(Node),
    Capture,
}

struct Reader<'a> {
    source: &'a SourceText<'a>,
    open: Vec<Scope>,
    modules: Vec<Module>,
    /// By module, the `trans_default_domain` outside its blocks so far.
    domains: Vec<Node>,
    messages: Vec<Message>,
    /// Each message that takes its module's last default domain, with that module: Twig reads blocks after the rest.
    awaiting_domain: Vec<(usize, usize)>,
}

/// The first module is the template itself.
pub fn read<'a>(source: &'a SourceText<'a>, tags: &[Tag<'a>], elements: &[Element<'_>]) -> (Vec<Module>, Vec<Message>) {
    let mut reader = Reader {
        source,
        open: Vec::new(),
        modules: vec![Module::default()],
        domains: vec![Node::default()],
        messages: Vec::new(),
        awaiting_domain: Vec::new(),
    };
    let mut elements = elements.iter().peekable();
    for tag in tags {
        while let Some(element) = elements.next_if(|element| element.end <= tag.span.start as usize) {
            reader.element(element);
        }
        let tokens = Tokens { source, tag };
        // What follows the name in `{% block title 'a'|trans %}` is that block's body.
        let is_block = tag.is_statement && tokens.name(0) == Some("block");
        reader.open.extend(is_block.then(|| Scope::Block(Node::default())));
        reader.expressions(&tokens);
        reader.open.truncate(reader.open.len() - usize::from(is_block));
        if tag.is_statement {
            reader.statement(&tokens);
        }
    }
    elements.for_each(|element| reader.element(element));
    for (message, module) in std::mem::take(&mut reader.awaiting_domain) {
        reader.messages[message].domain = reader.domain_of(module);
    }
    (reader.modules, reader.messages)
}

impl Reader<'_> {
    /// From the innermost to the template itself.
    fn open_modules(&self) -> impl Iterator<Item = usize> {
        let embedded = self.open.iter().rev().filter_map(|scope| match scope {
            Scope::Module(index) => Some(*index),
            _ => None,
        });
        embedded.chain([0])
    }

    fn module(&self) -> usize {
        self.open_modules().next().unwrap_or_default()
    }

    fn open_module(&mut self, parent: Parent) {
        self.open.push(Scope::Module(self.modules.len()));
        self.modules.push(Module { parent, ..Module::default() });
        self.domains.push(Node::default());
    }

    fn mention(&mut self, role: BlockRole, name: Node) {
        let module = self.module();
        self.modules[module].mentions.push(BlockMention { role, name });
    }

    fn mention_token(&mut self, role: BlockRole, tokens: &Tokens<'_, '_>, index: usize) {
        if let Some(name) = tokens.word(index) {
            self.mention(role, name);
        }
    }

    fn definition_role(&self) -> BlockRole {
        match self.open.last() {
            None | Some(Scope::Module(_)) => BlockRole::TopLevel,
            Some(_) => BlockRole::Nested,
        }
    }

    fn statement(&mut self, tokens: &Tokens<'_, '_>) {
        let module = self.module();
        match tokens.name(0).unwrap_or_default() {
            "extends" => self.modules[module].parent = Parent::Template(tokens.expression(1)),
            "embed" => self.open_module(Parent::Template(tokens.expression(1))),
            "component" => {
                self.open_module(Parent::Component(tokens.word(1).unwrap_or_else(|| tokens.expression(1))));
            }
            "use" => {
                self.modules[module].traits.push(tokens.expression(1));
                for index in (2..tokens.count()).filter(|index| tokens.name(*index) == Some("as")) {
                    self.mention_token(BlockRole::Alias, tokens, index - 1);
                    self.mention_token(BlockRole::Alias, tokens, index + 1);
                }
            }
            "block" => {
                self.mention_token(self.definition_role(), tokens, 1);
                if tokens.count() == 2 {
                    self.open.push(Scope::Block(Node::default()));
                }
            }
            "endblock" => {
                self.mention_token(BlockRole::End, tokens, 1);
                self.open.pop();
            }
            "set" if (0..tokens.count()).any(|index| tokens.is(index, "=")) => {}
            name if CAPTURES.contains(&name) => self.open.push(Scope::Capture),
            "endembed" | "endcomponent" | "endset" | "endapply" => _ = self.open.pop(),
            "trans_default_domain" => match self.block_domain() {
                Some(domain) => *domain = tokens.expression(1),
                None => self.domains[module] = tokens.expression(1),
            },
            "trans" => self.trans_tag(tokens),
            _ => {}
        }
    }

    fn element(&mut self, element: &Element<'_>) {
        let source = self.source;
        let attribute = |wanted: &str| {
            let (_, range) = element.attributes.iter().find(|(name, _)| *name == wanted)?;
            Some(source.word(span_of(range.clone())))
        };
        let (block, dynamic_component) = (attribute("name"), attribute("is"));
        for tag in element.expressions(source) {
            self.expressions(&Tokens { source, tag: &tag });
        }
        let name = source.word(source.span_of(element.name));
        match (element.opens, element.name) {
            (false, _) => {}
            (true, "block") => {
                if let Some(name) = block {
                    self.mention(self.definition_role(), name);
                }
                self.open.push(Scope::Block(Node::default()));
            }
            (true, "component") => {
                self.open_module(Parent::Component(dynamic_component.unwrap_or(Node::unknown(name.span))));
            }
            (true, _) => self.open_module(Parent::Component(name)),
        }
        if element.closes {
            self.open.pop();
        }
    }

    fn expressions(&mut self, tokens: &Tokens<'_, '_>) {
        // The first word of a statement is the tag's name.
        for index in usize::from(tokens.tag.is_statement)..tokens.count() {
            match tokens.name(index) {
                Some("trans") if tokens.follows(index, "|") => {
                    if let Some(key) = tokens.filtered(index) {
                        self.translate(key, tokens.arguments(index).argument(1, "domain").clone());
                    }
                }
                Some("t") if tokens.is_function(index) => {
                    let arguments = tokens.arguments(index);
                    let (key, domain) = (arguments.argument(0, "message"), arguments.argument(2, "domain"));
                    let kind = MessageKind::Translatable;
                    self.messages.push(Message { kind, key: key.clone(), domain: domain.clone() });
                }
                Some("block") if tokens.is_function(index) && tokens.name(index + 2) != Some("outerBlocks") => {
                    let arguments = tokens.arguments(index);
                    for name in arguments.argument(0, "name").choices() {
                        self.mention(BlockRole::Display(arguments.argument(1, "template").clone()), name.clone());
                    }
                }
                // In a component's body, the blocks of the template around it.
                Some("outerBlocks") if tokens.is(index + 1, ".") => {
                    let Some(name) = tokens.word(index + 2) else { continue };
                    let host = self.open_modules().nth(1).unwrap_or_default();
                    self.modules[host].mentions.push(BlockMention { role: BlockRole::Display(Node::default()), name });
                }
                _ => {}
            }
        }
    }

    fn trans_tag(&mut self, tokens: &Tokens<'_, '_>) {
        let body_start = tokens.tag.span.end as usize;
        let Some((body, _)) = self.source.text[body_start..].split_once("{%") else { return };
        let key =
            self.source.literal(self.source.span_of(body.trim()), &body.trim().replace("\r\n", "\n"), Escapes::None);
        let is_keyword = |index: &usize| {
            tokens.name(*index) == Some("from") && !tokens.follows(*index, ".") && !tokens.is(index + 1, ":")
        };
        let domain = (1..tokens.count()).rfind(is_keyword).map(|from| tokens.expression(from + 1));
        if !body.contains("{{") {
            self.translate(key, domain.unwrap_or_default());
        }
    }

    fn translate(&mut self, key: Node, mut domain: Node) {
        if domain.is_null() {
            let module = self.module();
            match self.block_domain().cloned() {
                None => domain = self.domain_of(module),
                Some(of_block) if of_block.is_null() => self.awaiting_domain.push((self.messages.len(), module)),
                Some(of_block) => domain = of_block,
            }
        }
        self.messages.push(Message { kind: MessageKind::Trans, key, domain });
    }

    /// That of the innermost block, if one is open in this module.
    fn block_domain(&mut self) -> Option<&mut Node> {
        match self.open.iter_mut().rfind(|scope| !matches!(scope, Scope::Capture))? {
            Scope::Block(domain) => Some(domain),
            _ => None,
        }
    }

    /// Symfony does not carry a default domain into an embedded module. Authors expect it to, so neither is assumed.
    fn domain_of(&self, module: usize) -> Node {
        match &self.domains[module] {
            own if own.is_null() && !self.domains[0].is_null() => Node::unknown(self.domains[0].span),
            own => own.clone(),
        }
    }
}
