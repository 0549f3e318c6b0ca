//! Gives each declaration of the family its new list of parameters.

use php::{MemberRef, Model};
use php_ast::Span;
use source::{File, Likelihood, Refusable};
use syntax::php::MemberKind;
use syntax::text::skip_trivia;

use super::callable::signature_of;
use super::change::Plan;
use super::docblock::{self, Documented};
use super::list::Item;
use super::slots::{DefaultChange, Slot, SlotOrigin};
use super::tree::{Function, Parameter, Role};
use super::variables::Local;
use super::writer::Writer;
use crate::reference::Report;
use crate::symbol::Target;
use crate::{contains, member_uses};

impl<'a> Plan<'_, 'a> {
    /// The slots that a declaration has. A parent can lack an override's last parameters.
    pub fn slots_of(&self, declaration: Target<'a>) -> Refusable<&[Slot]> {
        let count = signature_of(declaration).parameters.len();
        let is_lacking = |slot: &Slot| slot.old_position().is_some_and(|position| position >= count);
        let (own, rest) = self.slots.split_at(self.slots.iter().position(is_lacking).unwrap_or(self.slots.len()));
        if rest.iter().any(|slot| !is_lacking(slot) && (slot.added().is_none() || !slot.is_optional)) {
            let name = declaration.full_name();
            return Err(format!("`{name}` has only the first {count} of these parameters; change its signature first"));
        }
        Ok(own)
    }

    /// Whether a declaration has one variadic parameter for several of the others'.
    pub fn takes_a_list(&self, declaration: Target<'a>) -> bool {
        let mut parameters = signature_of(declaration).parameters.iter().zip(&self.old);
        parameters.any(|(own, asked)| own.is_variadic != asked.is_variadic)
    }

    /// `dropped` are the arguments that the calls in this file lose.
    pub fn declare(
        &self,
        declaration: Target<'a>,
        dropped: &[Span],
        writer: &mut Writer<'_, 'a>,
        report: &mut Report,
    ) -> Refusable<()> {
        let (file, tree, name) =
            (declaration.file(), self.trees.of(declaration.file()), declaration.declaration().name);
        if self.takes_a_list(declaration) {
            if !self.keeps_positions() {
                report.doubt(file, name, Likelihood::Receiver, "it takes its arguments as a list", None);
            }
            return Ok(());
        }
        let not_understood = || format!("the parameters of `{}` were not understood", declaration.full_name());
        let index = tree.function_named(name).ok_or_else(not_understood)?;
        let function = &tree.functions[index];
        let parameters = &function.parameters;
        let list =
            writer.list(name.end, parameters.iter().map(|parameter| parameter.span)).ok_or_else(not_understood)?;

        let slots = self.slots_of(declaration)?;
        let mut items = Vec::new();
        let mut documented = Vec::new();
        for slot in slots {
            match &slot.origin {
                SlotOrigin::Kept { position, default } => {
                    let parameter = &parameters[*position];
                    if slot.changes_default() && is_nullable_by_default(file, parameter) {
                        let (owner, name) = (declaration.full_name(), file.slice(parameter.name));
                        return Err(format!(
                            "`${name}` of `{owner}` takes `null` only through its default; make its type nullable first"
                        ));
                    }
                    items.push(with_default(&list.items[*position], parameter, default, writer));
                    documented.push(Documented { name: file.slice(parameter.name), new_tag: None });
                }
                SlotOrigin::Added(added) => {
                    self.check_added(declaration, slot, &Local::of(file, &tree, index, &slot.name), report)?;
                    if added.declaration.private_to.as_ref().is_some_and(|path| *path != file.path) {
                        return Err(format!(
                            "`{}` cannot see the default of `${}`",
                            declaration.full_name(),
                            slot.name
                        ));
                    }
                    items.push(Item::new(writer.spell(&added.declaration, name)));
                    let hint = added.hint.as_ref().map_or("mixed".to_owned(), |hint| writer.spell(hint, name));
                    let new_tag = Some(format!("{hint} {}${}", if slot.is_variadic { "..." } else { "" }, slot.name));
                    documented.push(Documented { name: &slot.name, new_tag });
                }
            }
        }
        for (position, parameter) in parameters.iter().enumerate() {
            let own_name = file.slice(parameter.name);
            if position >= self.old.len() {
                items.push(list.items[position].clone());
                documented.push(Documented { name: own_name, new_tag: None });
            } else if !self.keeps(position) {
                self.check_removed(declaration, &Local::of(file, &tree, index, own_name), own_name, dropped, report)?;
            }
        }
        self.doubt_argument_reads(declaration, function, report);
        writer.replace(&list, &items);
        if let Some(span) = function.docblock {
            let old: Vec<&str> = parameters.iter().map(|parameter| file.slice(parameter.name)).collect();
            docblock::follow(file, span, &old, &documented, report);
        }
        Ok(())
    }

    /// A body may already read the parameter that it is about to get.
    fn check_added(
        &self,
        declaration: Target<'a>,
        slot: &Slot,
        local: &Local<'_>,
        report: &mut Report,
    ) -> Refusable<()> {
        let (owner, name) = (declaration.full_name(), &slot.name);
        let is_defined = |role| matches!(role, Role::Assigned | Role::Parameter | Role::Global);
        if let Some(variable) = local.places().find(|variable| is_defined(variable.role)) {
            return Err(format!("`{owner}` already has a variable `${name}` at {}", local.cite(variable)));
        }
        if local.exists() {
            report.change.notes.push(format!("The `${name}` that `{owner}` reads is now its parameter."));
        }
        local.doubt_blind_uses(self.model, &[name], report);
        match declaration {
            _ if !slot.added().is_some_and(|added| added.is_promoted) => Ok(()),
            Target::Member(constructor) if self.callable.is_constructor() => {
                let mut classes = self.model.with_subtypes(constructor.class).into_iter();
                let taken =
                    classes.find_map(|class| self.model.lookup(class, MemberKind::Property, name).first().copied());
                taken.map_or(Ok(()), |taken| Err(format!("the name is taken by `{}`", taken.full_name())))
            }
            _ => Err(format!("`{owner}` is no constructor, and so cannot promote `${name}`")),
        }
    }

    fn check_removed(
        &self,
        declaration: Target<'a>,
        local: &Local<'_>,
        name: &str,
        dropped: &[Span],
        report: &mut Report,
    ) -> Refusable<()> {
        let mut uses = local.places().filter(|variable| variable.role != Role::Parameter);
        if let Some(used) = uses.find(|variable| !dropped.iter().any(|argument| contains(*argument, variable.name))) {
            let (owner, place) = (declaration.full_name(), local.cite(used));
            return Err(format!(
                "`{owner}` still uses `${name}` at {place}; remove that use first, or rename the parameter with `rename_symbol`"
            ));
        }
        local.doubt_blind_uses(self.model, &[name], report);
        promoted_by(declaration, name).map_or(Ok(()), |property| check_unused(self.model, property, report))
    }

    fn doubt_argument_reads(&self, declaration: Target<'a>, function: &Function, report: &mut Report) {
        for read in &function.argument_reads {
            report.doubt(declaration.file(), *read, Likelihood::Receiver, "it reads the arguments by position", None);
        }
    }
}

pub fn promoted_by<'a>(declaration: Target<'a>, name: &str) -> Option<MemberRef<'a>> {
    let Target::Member(method) = declaration else { return None };
    let mut properties = method.class.members_named(MemberKind::Property, name);
    properties.find(|property| method.get().declaration.has(property.get().declaration.name))
}

/// A promoted parameter takes its property with it.
fn check_unused<'a>(model: &Model<'a>, property: MemberRef<'a>, report: &mut Report) -> Refusable<()> {
    let mut uses = Report::default();
    member_uses::find(model, property, &mut uses);
    if let Some(used) = uses.certain().first() {
        let place = model.files.cite(used);
        return Err(format!("`{}` is still used at {place}; remove that use first", property.full_name()));
    }
    let family = crate::family::Family::of(model, property);
    if let Some(other) = family.members.get(1) {
        return Err(format!("`{}` goes with `{}`", property.full_name(), other.full_name()));
    }
    member_uses::against_deletion(model, property, &mut uses);
    report.references.append(&mut uses.references);
    Ok(())
}

/// `string $name = null`
fn is_nullable_by_default(file: &File, parameter: &Parameter) -> bool {
    let [hint, default] =
        [parameter.hint, parameter.default].map(|span| span.map(|span| file.slice(span).to_lowercase()));
    let takes_null =
        |hint: &str| hint.starts_with('?') || hint.split('|').any(|part| matches!(part.trim(), "mixed" | "null"));
    default.is_some_and(|default| default.trim_start_matches('\\') == "null")
        && hint.is_some_and(|hint| !takes_null(&hint))
}

fn with_default(item: &Item, parameter: &Parameter, change: &DefaultChange, writer: &mut Writer<'_, '_>) -> Item {
    let default = match change {
        DefaultChange::Same => return item.clone(),
        DefaultChange::Dropped => String::new(),
        DefaultChange::New(default) => format!(" = {}", writer.spell(default, parameter.name)),
    };
    let after_name = writer.edited(Span::new(parameter.name.end, parameter.span.end));
    let hooks =
        parameter.default.map_or(after_name.clone(), |old| writer.edited(Span::new(old.end, parameter.span.end)));
    let hooks = if skip_trivia(&hooks).is_empty() { "" } else { &hooks };
    let mut item = item.clone();
    item.code.truncate(item.code.len() - after_name.len());
    item.code.extend([&default, hooks]);
    item
}
