//! Renames a local variable, or a parameter with its named arguments.

use php::{MemberRef, Model, Value};
use php_ast::Span;
use source::words::Word;
use source::{File, FileRange, Likelihood, Origin, Refusable};
use syntax::php::{Access, Callee, Literal, NamedArgument, Role};

use super::callable::{Callable, Site, Uses, position_in, signature_of};
use super::tree::{self, Argument, CallForm, Keys, Trees};
use super::variables::{Local, is_predefined};
use crate::occurrence::occurrences;
use crate::reference::Report;
use crate::symbol::Target;
use crate::{global_uses, is_test_case};

const KEY_MAY_NAME_IT: &str = "a key may name the parameter";
/// These take the arguments of a call as an array.
const ARRAY_CALLERS: [&str; 4] = ["call_user_func_array", "forward_static_call_array", "invokeArgs", "newInstanceArgs"];

pub struct Renaming<'r, 'a> {
    pub model: &'r Model<'a>,
    pub trees: Trees<'a>,
    /// Neither has its `$`.
    pub old: &'r str,
    pub new: &'r str,
}

/// A promoted property is also a parameter of its constructor.
pub fn promoted<'a>(model: &Model<'a>, property: MemberRef<'a>, new: &str, report: &mut Report) -> Refusable<()> {
    let Some(constructor) = property.class.member(syntax::php::CONSTRUCTOR) else { return Ok(()) };
    let renaming = Renaming { model, trees: Trees::default(), old: property.name(), new };
    renaming.parameter(&Callable::for_rename(model, Target::Member(constructor))?, report).map(drop)
}

impl<'a> Renaming<'_, 'a> {
    pub fn local(&self, owner: Target<'a>, report: &mut Report) -> Refusable<()> {
        let (file, tree) = (owner.file(), self.trees.of(owner.file()));
        let function = tree.function_named(owner.declaration().name);
        let locals = function.map(|function| Local::all_in(file, &tree, function, self.old)).unwrap_or_default();
        if locals.is_empty() || is_predefined(self.old) {
            let variables = function.into_iter().flat_map(|function| &tree.functions[function].variables);
            let names = variables.map(|variable| file.slice(variable.name)).filter(|name| !is_predefined(name));
            let names = Vec::from_iter(std::collections::BTreeSet::from_iter(names));
            let others = if names.is_empty() { String::new() } else { format!("; it has `${}`", names.join("`, `$")) };
            return Err(format!("`{}` has no variable `${}` of its own{others}", owner.full_name(), self.old));
        }
        for local in &locals {
            local.rename(self.model, &owner.full_name(), self.new, report)?;
        }
        // A closure's callers can name its parameters too.
        if locals.iter().flat_map(Local::places).any(|variable| variable.role == tree::Role::Parameter) {
            self.doubt_stray_names(&[], report);
            self.doubt_keys(&[file].into_iter().filter(|file| passes_arrays(file)).collect::<Vec<_>>(), report);
        }
        Ok(())
    }

    /// Gives the declarations that change. One that has another name in that position keeps it.
    pub fn parameter(&self, callable: &Callable<'a>, report: &mut Report) -> Refusable<Vec<Target<'a>>> {
        let position = position_in(callable.asked, self.old);
        let has_it = |declaration: &Target<'a>| position_in(*declaration, self.old) == position;
        let (own, foreign): (Vec<_>, Vec<_>) =
            callable.declarations().filter(has_it).partition(|one| one.file().origin == Origin::Project);
        for declaration in &own {
            let (file, tree) = (declaration.file(), self.trees.of(declaration.file()));
            let Some(function) = tree.function_named(declaration.declaration().name) else { continue };
            Local::of(file, &tree, function, self.old).rename(
                self.model,
                &declaration.full_name(),
                self.new,
                report,
            )?;
        }
        let parameter = &signature_of(callable.asked).parameters[position.unwrap_or_default()];
        if parameter.is_variadic {
            return Ok(own);
        }
        if let Some(foreign) = foreign.first() {
            let reason = format!("`{}` keeps `${}`, which its callers may name", foreign.full_name(), self.old);
            report.doubt(callable.asked.file(), parameter.span, Likelihood::Convention, &reason, None);
        }
        let uses = callable.uses(self.model, &self.trees);
        let mut is_passed_blindly = false;
        for site in &uses.sites {
            let means_another = |reached| position_in(reached, self.old).is_some_and(|found| Some(found) != position);
            if !site.reached.is_some_and(means_another) {
                is_passed_blindly |= self.rename_at(site, report)?;
            }
        }
        self.doubt_out_of_sight(callable, &uses, is_passed_blindly, report);
        Ok(own)
    }

    /// Says whether the call passes on arguments whose names it does not spell.
    fn rename_at(&self, site: &Site<'a>, report: &mut Report) -> Refusable<bool> {
        let (file, call) = (site.file, &site.call);
        let mut names = Vec::new();
        let mut is_blind = false;
        for (position, argument) in call.arguments.iter().enumerate() {
            let is_array = argument.is_spread || (call.form == CallForm::ForwardedArray && position == 1);
            match &argument.keys {
                _ if !is_array => names.extend(argument.name),
                Keys::Written(keys) => names.extend(keys),
                _ => {
                    is_blind = true;
                    if self.may_have_keys(site, argument) {
                        report.doubt(file, argument.span, Likelihood::String, KEY_MAY_NAME_IT, None);
                    }
                }
            }
        }
        let foreign = site.reached.filter(|reached| reached.file().origin != Origin::Project);
        let doubt = foreign.map(|kept| format!("it also reaches `{}`, which keeps the name", kept.full_name()));
        let doubt = site.doubt.clone().or(doubt);
        for name in names {
            let has_new_name = site.reached.is_some_and(|reached| position_in(reached, self.new).is_some());
            match (file.slice(name), &doubt) {
                (written, None) if written == self.old => report.edit(file, name, self.new),
                (written, Some(why)) if written == self.old => {
                    report.doubt(file, name, Likelihood::Receiver, why, Some(self.new));
                }
                (written, None) if written == self.new && !has_new_name && takes_any_name(site.reached) => {
                    let line = file.line_at(name.start);
                    return Err(format!("`{}:{line}` already passes an argument named `{written}`", file.path));
                }
                _ => {}
            }
        }
        Ok(is_blind)
    }

    /// A variadic parameter has only the names that its own callers spell, and those are stray names.
    fn may_have_keys(&self, site: &Site<'a>, array: &Argument) -> bool {
        let Keys::Of(variable) = array.keys else { return true };
        let (file, tree) = (site.file, self.trees.of(site.file));
        let name = file.slice(variable);
        let is_it = |parameter: &tree::Parameter| parameter.is_variadic && file.slice(parameter.name) == name;
        let mut functions = [site.call.function, tree.outside_arrows(site.call.function)].into_iter();
        let Some(function) = functions.find(|function| tree.functions[*function].parameters.iter().any(is_it)) else {
            return true;
        };
        Local::of(file, &tree, function, name).places().any(|variable| variable.role == tree::Role::Assigned)
    }

    fn doubt_out_of_sight(
        &self,
        callable: &Callable<'a>,
        uses: &Uses<'a>,
        is_passed_blindly: bool,
        report: &mut Report,
    ) {
        let files = self.model.files;
        let (holding, class_words) = (files.with_any([Word::of(self.old)]), callable.class_words());
        let is_out_of_sight = is_passed_blindly || callable.is_invoke() || !uses.escapes.is_empty();
        if is_out_of_sight {
            self.doubt_stray_names(&uses.sites, report);
        }
        let is_test = callable.holders().any(|class| is_test_case(self.model, class));
        let may_give_keys = |file: &&'a File| {
            // PHPUnit passes the keys of a data provider as names.
            let provides_data =
                is_test && callable.asked.file().path == file.path && file.has_any(&[Word::of("dataProvider")]);
            let may_reach_it = is_out_of_sight
                || (callable.is_constructor()
                    && file.has_any(&class_words)
                    && file.has_any(&[Word::of("newInstanceArgs")]));
            let hands_it_on = uses.escapes.iter().any(|escape| escape.range.file == file.path);
            provides_data || hands_it_on || (may_reach_it && passes_arrays(file))
        };
        for escape in uses.escapes.iter().filter(|escape| self.is_given_to_injector(&escape.range)) {
            let reason = "the dependency that gets it reads the names of parameters";
            report.change.doubt(Likelihood::Convention, escape.range.clone(), reason, None);
        }
        self.doubt_keys(&holding.iter().copied().filter(may_give_keys).collect::<Vec<_>>(), report);
        for file in holding {
            let has_callable = uses.escapes.iter().any(|escape| escape.is_certain() && escape.range.file == file.path);
            let has_annotation = callable.is_constructor() && file.has_any(&class_words);
            for literal in &file.php().literals {
                self.doubt_in_text(file, literal, has_callable, has_annotation, report);
            }
            if uses.escapes.iter().any(|escape| escape.range.file == file.path) {
                report.doubt_unparsed(file, self.old, &[], Some(self.new));
            }
        }
    }

    /// Whether a place is in an argument of a dependency that looks at parameters, as a container's `call` does.
    fn is_given_to_injector(&self, place: &FileRange) -> bool {
        let Some(file) = self.model.files.php_file(&place.file) else { return false };
        let tree = self.trees.of(file);
        let takes_it = |access: &&Access| {
            let mut arguments = tree.calls.get(&access.name.end).into_iter().flat_map(|call| &call.arguments);
            arguments.any(|argument| crate::contains(argument.span, place.span()))
        };
        file.php().accesses.iter().filter(takes_it).any(|access| {
            let receivers = self.model.receivers(file, access.receiver);
            let classes = receivers.iter().flat_map(Value::classes);
            let mut methods =
                classes.flat_map(|class| self.model.lookup(*class, access.kind, file.member_name(access)));
            methods
                .any(|method| method.file().origin == Origin::Dependency && method.file().contains("->getParameters()"))
        })
    }

    pub fn doubt_in_attributes(&self, declaration: Target<'a>, report: &mut Report) {
        let (file, declaration) = (declaration.file(), declaration.declaration());
        let in_front = Span::new(declaration.whole.start, declaration.name.start);
        for literal in file.php().literals.iter().filter(|literal| crate::contains(in_front, literal.span)) {
            self.doubt_in_text(file, literal, true, false, report);
        }
    }

    /// A router binds `/{id}` to its callable's `$id`, and an annotation names its constructor's parameters.
    fn doubt_in_text(
        &self,
        file: &File,
        literal: &Literal,
        has_callable: bool,
        has_annotation: bool,
        report: &mut Report,
    ) {
        for word in occurrences(file.slice(literal.span), self.old) {
            let may_name_it = match literal.role {
                Role::Annotation if has_annotation => word.after().trim_start().starts_with('='),
                _ => has_callable && word.before().ends_with('{') && word.after().starts_with(['}', '?', ':', '<']),
            };
            if may_name_it {
                let start = literal.span.start + word.bytes().start as u32;
                let span = Span::new(start, start + self.old.len() as u32);
                report.doubt(file, span, Likelihood::String, "a string may name the parameter", Some(self.new));
            }
        }
    }

    /// Reports the named arguments that their own callee only passes on, as `$callback(times: 2)` does.
    fn doubt_stray_names(&self, sites: &[Site<'a>], report: &mut Report) {
        for file in self.model.files.with_any([Word::of(self.old)]) {
            let is_at_site = |name: Span| {
                let mut here = sites.iter().filter(|site| site.file.path == file.path);
                here.any(|site| site.call.arguments.iter().any(|argument| argument.name == Some(name)))
            };
            // `call_user_func('slug', …)` says what it calls.
            let has_known_callable = |name: Span| {
                let tree = self.trees.of(file);
                let mut forwarded = tree.calls.values().filter(|call| call.form == CallForm::Forwarded);
                forwarded.any(|call| call.arguments.iter().any(|argument| argument.name == Some(name)))
            };
            let is_stray = |argument: &&NamedArgument| {
                let signatures = global_uses::signatures(self.model, file, argument.callee);
                let passes_on = signatures.iter().any(|signature| {
                    let parameters = &signature.parameters;
                    parameters.iter().all(|one| one.name != self.old) && parameters.iter().any(|one| one.is_variadic)
                });
                (argument.callee == Callee::Unknown || passes_on)
                    && !is_at_site(argument.name)
                    && !has_known_callable(argument.name)
            };
            let named = file.php().named_arguments.iter().filter(|argument| file.slice(argument.name) == self.old);
            for argument in named.filter(is_stray) {
                let reason = "the argument may be passed on to it";
                report.doubt(file, argument.name, Likelihood::Receiver, reason, Some(self.new));
            }
        }
    }

    fn doubt_keys(&self, files: &[&'a File], report: &mut Report) {
        for file in files {
            let keys = file.php().literals.iter().filter(|literal| matches!(literal.role, Role::Key));
            for key in keys.filter(|key| file.slice(key.span) == self.old) {
                report.doubt(file, key.span, Likelihood::String, KEY_MAY_NAME_IT, Some(self.new));
            }
        }
    }
}

fn takes_any_name(declaration: Option<Target<'_>>) -> bool {
    declaration.is_some_and(|one| signature_of(one).parameters.iter().any(|parameter| parameter.is_variadic))
}

/// Whether a file gives an array as the arguments of a call.
fn passes_arrays(file: &File) -> bool {
    let has_spread = || php::CallRef::all_in(file).any(php::CallRef::has_spread) || file.contains("(...$");
    ARRAY_CALLERS.iter().any(|caller| file.has_any(&[Word::of(caller)])) || has_spread()
}
