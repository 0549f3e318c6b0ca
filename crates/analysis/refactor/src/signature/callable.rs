//! A function, or all the methods that must keep one list of parameters, and the places that call it.

use php::{ClassRef, FileRef, GlobalRef, MemberRef, Model, Value};
use php_ast::Span;
use source::words::{Word, sorted};
use source::{File, Origin, Refusable};
use syntax::php::{
    Access, AccessForm, CONSTRUCTOR, MemberForm, MemberKind, NameKind, Recipe, Signature, TraitRule, short_name,
};

use super::tree::{Call, CallForm, Trees};
use crate::family::Family;
use crate::reference::{Certainty, Reference, Report};
use crate::symbol::{Symbol, Target};
use crate::verdict::Judge;
use crate::{global_uses, member_uses};

const INVOKE: &str = "__invoke";
const WHICH_CONSTRUCTOR: &str = "it is not certain which constructor takes this argument";

pub struct Callable<'a> {
    pub asked: Target<'a>,
    /// A trait's method has one more for each alias, and a function has none.
    pub families: Vec<Family<'a>>,
}

/// A place that writes the arguments.
pub struct Site<'a> {
    pub file: &'a File,
    pub name: Span,
    pub call: Call,
    /// The declaration that the receiver's type has.
    pub reached: Option<Target<'a>>,
    /// Why it may call something else.
    pub doubt: Option<String>,
}

#[derive(Default)]
pub struct Uses<'a> {
    pub sites: Vec<Site<'a>>,
    /// The places from which it may be called with arguments that are out of sight, such as `[$this, 'ring']`.
    pub escapes: Vec<Reference>,
}

pub fn signature_of<'a>(target: Target<'a>) -> &'a Signature {
    match target {
        Target::Global(global) => &global.get().signature,
        Target::Member(member) => &member.get().signature,
    }
}

pub fn position_in(target: Target<'_>, name: &str) -> Option<usize> {
    signature_of(target).parameters.iter().position(|parameter| parameter.name == name)
}

pub fn is_function(target: Target<'_>) -> bool {
    match target {
        Target::Global(global) => global.get().kind == NameKind::Function,
        Target::Member(member) => member.get().kind == MemberKind::Method,
    }
}

fn has_list(member: &MemberRef<'_>) -> bool {
    matches!(member.get().form, MemberForm::Plain | MemberForm::Abstract)
}

impl<'a> Callable<'a> {
    pub fn of(model: &Model<'a>, asked: Target<'a>) -> Refusable<Self> {
        asked.refuse_foreign()?;
        let mut callable = Self { asked, families: Vec::new() };
        match asked {
            _ if !is_function(asked) => return Err(format!("`{}` is no method or function", asked.full_name())),
            Target::Member(member) if !has_list(&member) => {
                return Err(format!("`{}` is only an alias or a docblock's; name the method", asked.full_name()));
            }
            Target::Member(member) => callable.add(model, member),
            Target::Global(_) => {}
        }
        let mut files = callable.declarations().map(Target::file).filter(|file| file.origin == Origin::Project);
        match files.find_map(|file| Some((&file.path, file.php().fault.as_ref()?))) {
            Some((path, fault)) => Err(format!("`{path}` was not understood: {fault}")),
            None => {
                drop(files);
                Ok(callable)
            }
        }
    }

    /// An interface prescribes a constructor's parameters, and not their names.
    pub fn for_rename(model: &Model<'a>, asked: Target<'a>) -> Refusable<Self> {
        let mut callable = Self::of(model, asked)?;
        if callable.is_constructor() {
            callable.families.truncate(1);
        }
        Ok(callable)
    }

    fn add(&mut self, model: &Model<'a>, member: MemberRef<'a>) {
        let mut pending = vec![member];
        while let Some(next) = pending.pop() {
            if self.has(next) {
                continue;
            }
            let family = Family::of(model, next);
            for holder in &family.holders {
                pending.extend(under_other_names(model, *holder, family.name));
            }
            if family.is_constructor() {
                pending.extend(bound_constructors(model, &family));
            }
            self.families.push(family);
        }
    }

    fn has(&self, member: MemberRef<'a>) -> bool {
        self.families.iter().any(|family| family.has(member))
    }

    pub fn members(&self) -> impl Iterator<Item = MemberRef<'a>> {
        self.families.iter().flat_map(|family| family.members.iter().copied())
    }

    pub fn holders(&self) -> impl Iterator<Item = ClassRef<'a>> {
        self.families.iter().flat_map(|family| family.holders.iter().copied())
    }

    /// Those that write a list of parameters, in dependencies too. The one that was asked for is first.
    pub fn declarations(&self) -> impl Iterator<Item = Target<'a>> {
        let function = Some(self.asked).filter(|_| self.families.is_empty());
        function.into_iter().chain(self.members().filter(has_list).map(Target::Member))
    }

    pub fn own_declarations(&self) -> impl Iterator<Item = Target<'a>> {
        self.declarations().filter(|declaration| declaration.file().origin == Origin::Project)
    }

    pub fn is_constructor(&self) -> bool {
        self.families.first().is_some_and(Family::is_constructor)
    }

    /// Its object is itself a callable.
    pub fn is_invoke(&self) -> bool {
        self.families.first().is_some_and(|family| family.name.eq_ignore_ascii_case(INVOKE))
    }

    pub fn class_words(&self) -> Vec<Word> {
        sorted(self.families.iter().flat_map(Family::class_words))
    }

    pub fn symbols(&self, model: &Model<'a>) -> Vec<Symbol> {
        match self.asked {
            Target::Global(global) => vec![Symbol::of_global(model, global)],
            Target::Member(_) => self.families.iter().map(Symbol::of_family).collect(),
        }
    }

    pub fn uses(&self, model: &Model<'a>, trees: &Trees<'a>) -> Uses<'a> {
        let mut report = Report::default();
        if let Target::Global(function) = self.asked {
            function_uses(model, function, &mut report);
        }
        let judge = Judge::new(model);
        for family in self.families.iter().filter(|family| !family.is_constructor()) {
            // As in a rename, a call that also reaches another family is uncertain.
            let search = member_uses::Search { model, family, judge: &judge, new_name: Some(family.name) };
            search.report(&mut report);
            search.report_unnamed(&mut report);
        }
        let mut finder = Finder { model, trees, callable: self, uses: Uses::default() };
        report.references.into_iter().for_each(|reference| finder.add(reference));
        if self.is_constructor() {
            finder.add_instantiations();
        } else if self.is_invoke() {
            finder.add_invocations();
        }
        let mut uses = finder.uses;
        uses.sites.sort_by_key(|site| (&site.file.path, site.name.end, site.doubt.is_some()));
        uses.sites.dedup_by_key(|site| (FileRef(site.file), site.name.end));
        uses
    }
}

/// An import calls nothing.
fn function_uses<'a>(model: &Model<'a>, function: GlobalRef<'a>, report: &mut Report) {
    global_uses::find(model, function, report);
    report.references.retain(|reference| {
        let file = model.files.php_file(&reference.range.file);
        file.is_none_or(|file| crate::calls::is_in_code(file, reference.range.span()))
    });
}

/// What `use Rings { ring as chime; }` makes one with the method of this name.
fn under_other_names<'a>(model: &Model<'a>, class: ClassRef<'a>, name: &str) -> Vec<MemberRef<'a>> {
    let kind = MemberKind::Method;
    let mut others = Vec::new();
    for rule in &class.get().trait_rules {
        let TraitRule::Alias { owner, method, alias } = rule else { continue };
        if kind.same(method, name) || kind.same(alias, name) {
            let traits = class.get().traits.iter().filter(|used| owner.as_ref().is_none_or(|owner| owner == *used));
            let traits = traits.flat_map(|used| model.classes_named(used, class.file()));
            others.extend(traits.flat_map(|used| model.lookup(used, kind, method).first().copied()));
            others.extend(class.members_named(kind, alias));
        }
    }
    others
}

/// A constructor is free of its parent's, unless an interface or an abstract declaration prescribes it.
fn bound_constructors<'a>(model: &Model<'a>, family: &Family<'a>) -> Vec<MemberRef<'a>> {
    let declared = |class| model.lookup(class, MemberKind::Method, CONSTRUCTOR);
    let above = family.holders.iter().flat_map(|holder| declared(*holder));
    let mut bound: Vec<_> = above.filter(|constructor| constructor.get().form == MemberForm::Abstract).collect();
    let prescribing = bound.iter().map(|constructor| constructor.class).filter(|class| class.is_own()).collect();
    let below = model.descend(prescribing, |_| true);
    bound.extend(below.into_iter().filter_map(|class| declared(class).first().copied()));
    bound
}

struct Finder<'f, 'a> {
    model: &'f Model<'a>,
    trees: &'f Trees<'a>,
    callable: &'f Callable<'a>,
    uses: Uses<'a>,
}

impl<'a> Finder<'_, 'a> {
    fn add(&mut self, reference: Reference) {
        let name = reference.range.span();
        let Some(file) = self.model.files.php_file(&reference.range.file) else {
            return self.uses.escapes.push(reference);
        };
        let mut accesses = file.php().accesses.iter();
        let access = accesses.find(|access| access.name == name && access.kind == MemberKind::Method);
        let is_rule_of_trait = access.is_some_and(|access| is_in_trait_rule(file, self.trees, access));
        let form = access.map(|access| access.form);
        if is_rule_of_trait || form == Some(AccessForm::Docblock) {
            return;
        }
        let doubt = match &reference.certainty {
            Certainty::Certain => None,
            Certainty::Uncertain { reason, .. } => Some(reason.clone()),
        };
        let reached = match self.callable.asked {
            Target::Global(_) => Some(self.callable.asked),
            Target::Member(_) => access.and_then(|access| self.reached(file, access)),
        };
        match self.trees.of(file).calls.get(&name.end).cloned() {
            Some(Call { form: CallForm::Inquiry, .. }) => {}
            Some(call) => self.uses.sites.push(Site { file, name, call, reached, doubt }),
            None => self.uses.escapes.push(reference),
        }
    }

    fn reached(&self, file: &'a File, access: &Access) -> Option<Target<'a>> {
        let on_receiver =
            |receiver: &Value<'a>| self.model.reached(file, access, file.member_name(access), receiver.classes());
        let reached = self.model.receivers(file, access.receiver).iter().flat_map(on_receiver).collect::<Vec<_>>();
        reached.into_iter().flatten().find(|member| self.callable.has(*member) && has_list(member)).map(Target::Member)
    }

    fn add_site(&mut self, file: &'a File, name: Span, reached: Option<MemberRef<'a>>, doubt: Option<&str>) {
        if let Some(call) = self.trees.of(file).calls.get(&name.end).cloned() {
            let (reached, doubt) = (reached.map(Target::Member), doubt.map(str::to_owned));
            self.uses.sites.push(Site { file, name, call, reached, doubt });
        }
    }

    /// Most files have the word `__construct`, so the search goes by the names of the classes.
    fn add_instantiations(&mut self) {
        let (model, class_words) = (self.model, self.callable.class_words());
        let mut files = model.files.with_any(class_words.iter().copied());
        let is_handed_around = files.iter().any(|file| self.names_class_as_value(file));
        let mut unparsed = Report::default();
        for file in files.iter().filter(|file| file.php().fault.is_some()) {
            for holder in self.callable.holders() {
                unparsed.doubt_unparsed(file, short_name(holder.name()), &[], None);
            }
        }
        self.uses.escapes.append(&mut unparsed.references);
        // A parent or a trait can have `new static` or `parent::__construct`, and name none of the classes.
        let children = self.callable.holders().flat_map(|holder| model.children(holder));
        let above = self.callable.holders().chain(children).flat_map(|class| model.lineage(class).classes.clone());
        files.extend(above.filter(|class| class.is_own()).map(ClassRef::file));
        files.extend(model.files.with_any([Word::COMPUTED_CLASS]));
        files.sort_by_key(|file| &file.path);
        files.dedup_by_key(|file| FileRef(file));
        for file in files {
            let is_call = |access: &&Access| {
                access.form != AccessForm::Docblock && file.member_name(access).eq_ignore_ascii_case(CONSTRUCTOR)
            };
            for new in file.php().accesses.iter().filter(is_call) {
                let constructors = constructors_called(model, file, new);
                let ours = constructors.iter().flatten().copied().find(|known| self.callable.has(*known));
                let is_only_ours = constructors.iter().all(|one| one.is_some_and(|known| self.callable.has(known)));
                let names_arguments = || {
                    let tree = self.trees.of(file);
                    let mut arguments = tree.calls.get(&new.name.end).into_iter().flat_map(|call| &call.arguments);
                    arguments.any(|argument| argument.name.is_some())
                };
                let may_be_ours = || is_handed_around || new.form != AccessForm::Instantiation || names_arguments();
                if ours.is_some() {
                    self.add_site(file, new.name, ours, (!is_only_ours).then_some(WHICH_CONSTRUCTOR));
                } else if constructors.contains(&None) && may_be_ours() {
                    self.add_site(file, new.name, None, Some(WHICH_CONSTRUCTOR));
                }
            }
        }
    }

    /// Whether `Box::class` or a string lets the name of a class that has the constructor reach `new $class`.
    fn names_class_as_value(&self, file: &'a File) -> bool {
        let facts = file.php();
        let holders: Vec<&str> = self.callable.holders().map(ClassRef::name).collect();
        let is_holder = |name: &str| holders.iter().any(|holder| NameKind::Class.same(holder, name));
        facts.types.iter().any(|recipe| match recipe {
            Recipe::ClassName(class) => match &facts.types[class.0] {
                Recipe::Instance(name) => is_holder(name),
                Recipe::Own(class) | Recipe::This(class) => is_holder(&facts.classes[*class].full_name),
                _ => false,
            },
            Recipe::Text(text) => holders.iter().any(|holder| short_name(holder) == short_name(&text.prefix)),
            _ => false,
        })
    }

    /// `$handler($message)`
    fn add_invocations(&mut self) {
        for file in self.model.files.with_any(self.callable.class_words()) {
            let tree = self.trees.of(file);
            let is_callee = |span: Span| tree.calls.get(&span.end).is_some_and(|call| call.span.start == span.start);
            for callee in file.php().expressions.iter().filter(|expression| is_callee(expression.span)) {
                let values = self.model.type_of(file, callee.type_id);
                let invoked = |value: &Value<'a>| {
                    let Value::Object { classes, .. } = value else { return None };
                    let mut methods =
                        classes.iter().flat_map(|class| self.model.lookup(*class, MemberKind::Method, INVOKE));
                    methods.find(|method| self.callable.has(*method))
                };
                let objects = || values.iter().filter(|value| **value != Value::Scalar);
                if let Some(ours) = objects().find_map(invoked) {
                    let is_only_ours = objects().all(|value| invoked(value).is_some());
                    self.add_site(
                        file,
                        callee.span,
                        Some(ours),
                        (!is_only_ours).then_some("it can call another object"),
                    );
                }
            }
        }
    }
}

/// `ring as chime` stands in a class, and outside its methods.
fn is_in_trait_rule<'a>(file: &'a File, trees: &Trees<'a>, access: &Access) -> bool {
    let Some(class) = access.inside.map(|class| &file.php().classes[class]) else { return false };
    let is_in_member =
        class.members.iter().any(|member| member.form != MemberForm::TraitAlias && member.declaration.has(access.name));
    access.form == AccessForm::Code && !is_in_member && !trees.of(file).calls.contains_key(&access.name.end)
}

/// `None` stands for a class that is unknown.
fn constructors_called<'a>(model: &Model<'a>, file: &'a File, call: &Access) -> Vec<Option<MemberRef<'a>>> {
    let is_exact = matches!(file.php().types[call.receiver.0], Recipe::Instance(_) | Recipe::Own(_));
    let mut constructors = Vec::new();
    for receiver in model.receivers(file, call.receiver) {
        match receiver {
            Value::Object { classes, .. } => {
                // `new static` makes whichever subclass it runs in.
                let made = if is_exact {
                    classes
                } else {
                    classes.iter().flat_map(|class| model.with_subtypes(*class)).collect()
                };
                let nearest = |class| model.lookup(class, MemberKind::Method, CONSTRUCTOR).first().copied();
                constructors.extend(made.into_iter().filter_map(nearest).map(Some));
            }
            Value::Unknown => constructors.push(None),
            _ => {}
        }
    }
    constructors
}
