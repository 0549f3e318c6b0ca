//! What a change to some files has done to the code that uses them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use php::{ClassRef, MemberRef, Model, Value};
use serde::Serialize;
use source::words::{Word, sorted};
use source::{File, FileRange};
use syntax::Language;
use syntax::php::{Access, AccessForm, CONSTRUCTOR, MemberForm, MemberKind, Role, short_name};
use syntax::value::Derivation;

use crate::difference::{Difference, header};
use crate::faults::Fault;
use crate::occurrence::qualified_occurrences;
use crate::symbol::{Target, accessed_field};

#[derive(Debug, Default, Serialize)]
pub struct Impact {
    /// The files that say something new, or use a declaration that does. One that only follows a rename is none.
    pub suspects: BTreeSet<String>,
    /// The files whose classes may no longer fit their supertypes.
    pub heirs: BTreeSet<String>,
    /// The uses of what is gone.
    pub faults: Vec<Fault>,
    /// The places that have the name of a member that is gone or has changed, on a receiver that is not known.
    pub uncertain: Vec<FileRange>,
    /// The names of the members that are gone, and that another class of the project still has.
    pub namesakes: BTreeSet<String>,
}

/// `texts` has the earlier text of each changed file. A change inside a body reaches no other file.
pub fn impact(model: &Model<'_>, texts: &BTreeMap<String, String>) -> Impact {
    let earlier_files = model.files.with_texts(texts);
    let earlier = &Model::new(&earlier_files);
    let difference = &Difference::of(earlier, model, texts.keys());
    let mut search = Search { model, earlier, difference, contracts: HashMap::new(), impact: Impact::default() };
    search.impact.namesakes = namesakes(model, difference);
    let rewritten = texts.keys().filter(|path| model.files.is_listed(path) && !difference.followers.contains(*path));
    search.impact.suspects.extend(rewritten.cloned());
    search.find_heirs();
    search.find_users_of_globals();
    search.find_users_of_members();
    search.find_lost_attributes();
    search.find_lost_classes();
    search.impact
}

fn namesakes(model: &Model<'_>, difference: &Difference<'_, '_>) -> BTreeSet<String> {
    let is_declared = |gone: &&MemberRef<'_>| {
        let mut classes = model.files.with_any([Word::of(gone.name())]).into_iter().flat_map(ClassRef::all_in);
        classes.any(|class| class.members_named(gone.get().kind, gone.name()).next().is_some())
    };
    let by_name: BTreeMap<_, _> = difference.lost_members.iter().map(|member| (member.spelled(), member)).collect();
    by_name.into_values().filter(is_declared).map(|member| member.name().to_owned()).collect()
}

fn attribute_of(member: &str) -> String {
    accessed_field(member).unwrap_or_else(|| member.to_owned())
}

/// What code can rely on when it names a member on a class.
#[derive(Clone, PartialEq, Eq)]
enum Contract {
    Absent,
    Declared(String),
    /// The class lacks it, and its subtypes have these.
    InSubtypes(BTreeSet<String>),
}

impl Contract {
    fn of<'a>(model: &Model<'a>, class: ClassRef<'a>, kind: MemberKind, name: &str) -> Self {
        let nearest = |class| model.lookup(class, kind, name).first().map(|member| header(Target::Member(*member)));
        if let Some(header) = nearest(class) {
            return Self::Declared(header);
        }
        let headers: BTreeSet<String> = model.with_subtypes(class).into_iter().filter_map(nearest).collect();
        if headers.is_empty() { Self::Absent } else { Self::InSubtypes(headers) }
    }
}

/// A receiver's class, with the kind of a member and its earlier and present name.
type Use<'a> = (ClassRef<'a>, MemberKind, String, String);

struct Search<'s, 'e, 'a> {
    model: &'s Model<'a>,
    earlier: &'s Model<'e>,
    difference: &'s Difference<'e, 'a>,
    /// The earlier and the present one.
    contracts: HashMap<Use<'a>, (Contract, Contract)>,
    impact: Impact,
}

impl<'a> Search<'_, '_, 'a> {
    fn find_heirs(&mut self) {
        for changed in &self.difference.members {
            for heir in self.model.with_subtypes(changed.class) {
                let declarations = self.model.lookup(heir, changed.kind, &changed.name);
                let is_unimplemented = declarations.iter().all(|member| member.get().form == MemberForm::Abstract);
                // PHP cannot judge a class whose parent is not installed, and a language server can.
                if heir.is_concrete() && !declarations.is_empty() && is_unimplemented {
                    self.impact.suspects.insert(heir.path().to_owned());
                }
                if declarations.iter().any(|member| member.class != changed.class) {
                    self.impact.heirs.insert(heir.path().to_owned());
                }
            }
        }
    }

    fn find_users_of_globals(&mut self) {
        let names = &self.difference.globals;
        for file in self.model.files.with_any(names.iter().map(|(_, name)| Word::of(short_name(name)))) {
            let facts = file.php();
            let names_one = facts.names.iter().any(|name| {
                let meaning = facts.scopes[name.scope].resolve(name.kind, file.slice(name.span));
                let mut meanings = std::iter::once(meaning.full_name).chain(meaning.fallback);
                meanings.any(|full_name| names.contains(&(name.kind, full_name.to_ascii_lowercase())))
            });
            if names_one || facts.fault.is_some() {
                self.impact.suspects.insert(file.path.clone());
            }
        }
    }

    fn find_users_of_members(&mut self) {
        let difference = self.difference;
        let names = difference.members.iter().map(|member| member.name.as_str());
        let words = sorted(names.filter(|name| !name.eq_ignore_ascii_case(CONSTRUCTOR)).map(Word::of));
        for file in self.model.files.with_any(words.iter().copied()) {
            // A file that follows a rename has the same accesses as before, in the same order.
            let follows = difference.followers.contains(&file.path);
            let earlier_file = self.earlier.files.php_file(&file.path).filter(|_| follows);
            for (index, access) in file.php().accesses.iter().enumerate() {
                let name = file.member_name(access);
                if words.binary_search(&Word::of(name)).is_ok() {
                    let earlier = earlier_file.and_then(|old| Some(old.member_name(old.php().accesses.get(index)?)));
                    self.judge(file, access, earlier.unwrap_or(name));
                }
            }
            self.find_lost_methods_in_strings(file);
        }
    }

    fn judge(&mut self, file: &'a File, access: &Access, earlier_name: &str) {
        let name = file.member_name(access);
        let receivers = self.model.receivers(file, access.receiver);
        let is_unknown = receivers.is_empty() || receivers.contains(&Value::Unknown);
        let was_declared = self.difference.replaced.contains(&Word::of(name));
        if is_unknown && was_declared && access.form == AccessForm::Code && name == earlier_name {
            self.impact.uncertain.push(file.place(access.name));
            if let Some(lost) = self.extinct(access.kind, name) {
                self.add_fault(file.place(access.name), false, format!("this may use `{lost}`, which is gone"));
            }
        }
        for classes in receivers.iter().map(Value::classes) {
            let contracts: Vec<_> =
                classes.iter().map(|class| self.contracts(*class, access.kind, earlier_name, name)).collect();
            let is_declared = contracts.iter().any(|(_, now)| matches!(now, Contract::Declared(_)));
            for (class, (before, now)) in classes.iter().zip(contracts) {
                let is_lost = now == Contract::Absent || matches!(before, Contract::Declared(_));
                if before == now {
                    continue;
                } else if is_lost && !is_declared {
                    let is_magic = ["__call", "__callStatic", "__get"]
                        .iter()
                        .any(|method| !self.model.lookup(*class, MemberKind::Method, method).is_empty());
                    let is_certain = access.form == AccessForm::Code && now == Contract::Absent && !is_magic;
                    let verb = if name == earlier_name { "no longer has" } else { "has no" };
                    self.add_fault(file.place(access.name), is_certain, format!("`{}` {verb} `{name}`", class.name()));
                } else {
                    self.impact.suspects.insert(file.path.clone());
                }
            }
        }
    }

    fn contracts(&mut self, class: ClassRef<'a>, kind: MemberKind, old: &str, new: &str) -> (Contract, Contract) {
        let compare = || {
            let now = Contract::of(self.model, class, kind, new);
            // A class that is new, has moved or has no name stands in a file that is a suspect or is unchanged.
            let earlier_class = self.earlier.classes_named(class.name(), class.file()).into_iter().next();
            (earlier_class.map_or_else(|| now.clone(), |class| Contract::of(self.earlier, class, kind, old)), now)
        };
        self.contracts.entry((class, kind, old.to_owned(), new.to_owned())).or_insert_with(compare).clone()
    }

    /// The full name of a member that is gone, if no class of the project has one of its name now.
    fn extinct(&self, kind: MemberKind, name: &str) -> Option<String> {
        let is_it = |member: &&MemberRef<'_>| member.get().kind == kind && kind.same(member.name(), name);
        let lost = self.difference.lost_members.iter().find(is_it)?;
        (!self.impact.namesakes.contains(lost.name())).then(|| lost.full_name())
    }

    /// A string can name a method to a double, a dispatcher or a framework, in a file that knows the method's class.
    fn find_lost_methods_in_strings(&mut self, file: &'a File) {
        for literal in &file.php().literals {
            let is_key = matches!(literal.role, Role::Key | Role::Subscript);
            let Some(lost) = self.extinct(MemberKind::Method, file.slice(literal.span)).filter(|_| !is_key) else {
                continue;
            };
            let class = lost.split_once("::").map_or("", |(class, _)| short_name(class));
            let is_judged = file.php().accesses.iter().any(|access| {
                access.name == literal.span && self.model.receivers(file, access.receiver).iter().any(Value::is_object)
            });
            if file.has_any(&[Word::of(class)]) && !is_judged {
                self.add_fault(file.place(literal.span), false, format!("this may name `{lost}`, which is gone"));
            }
        }
    }

    /// A template reads a member as an attribute, often of a value whose class is not known.
    fn find_lost_attributes(&mut self) {
        let files = self.model.files;
        let lost = self.difference.lost_members.iter().filter(|member| member.is_public());
        let by_attribute: BTreeMap<_, _> = lost.map(|member| (attribute_of(member.name()), member)).collect();
        for (attribute, member) in by_attribute {
            let mut templates = files.holding([Word::of(&attribute)]);
            templates.retain(|file| file.language() == Some(Language::Twig));
            let spellings = ["", "get", "is", "has"].map(|prefix| Word::of(&format!("{prefix}{attribute}")));
            let is_declared = || {
                let classes = files.with_any(spellings).into_iter().flat_map(ClassRef::all_in);
                let mut public = classes.flat_map(ClassRef::members).filter(|other| other.is_public());
                public.any(|other| spellings.contains(&Word::of(other.name())))
            };
            if templates.is_empty() || is_declared() {
                continue;
            }
            for file in templates {
                for read in &file.facts().flow.attributes {
                    if let Some(Derivation::Attribute { name, .. }) = read.derivation()
                        && name.text() == Some(&attribute)
                    {
                        let message = format!("this may use `{}`, which is gone", member.full_name());
                        self.add_fault(file.place(name.span), false, message);
                    }
                }
            }
        }
    }

    /// The full names in strings and in configuration. A language server finds those in code.
    fn find_lost_classes(&mut self) {
        let lost: Vec<&str> = self.difference.lost_classes.iter().copied().filter(|name| name.contains('\\')).collect();
        for file in self.model.files.holding(lost.iter().map(|name| Word::of(short_name(name)))) {
            let is_configuration = matches!(file.language(), Some(Language::Yaml | Language::Xml | Language::Twig));
            if !(file.is_php() || is_configuration) {
                continue;
            }
            for name in lost.iter().filter(|name| file.has_any(&[Word::of(short_name(name))])) {
                for found in qualified_occurrences(file.text(), name) {
                    let place = FileRange::new(&file.path, found.bytes());
                    let is_in_string =
                        || file.php().literals.iter().any(|literal| crate::contains(literal.span, place.span()));
                    if !found.after().starts_with('\\') && (is_configuration || is_in_string()) {
                        self.add_fault(place, false, format!("this names the class `{name}`, which is gone"));
                    }
                }
            }
        }
    }

    fn add_fault(&mut self, place: FileRange, is_certain: bool, message: String) {
        if self.impact.faults.last().is_none_or(|last| last.place != place) {
            self.impact.faults.push(Fault { place, message, is_certain });
        }
    }
}
