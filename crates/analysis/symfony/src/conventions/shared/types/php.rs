//! The types of PHP's properties and calls.

use syntax::value::{Hint, Node};

use super::Types;
use super::hierarchy::MemberOf;
use super::memo::Key;
use super::value_type::{Form, Type};
use crate::app::short_name;

/// These give their first argument's elements, in some order and number.
#[rustfmt::skip]
const SELECTING_FUNCTIONS: &[&str] = &[
    "array_diff", "array_filter", "array_reverse", "array_slice", "array_unique", "array_values", "iterator_to_array",
];
const PICKING_FUNCTIONS: [&str; 7] =
    ["array_first", "array_last", "array_pop", "array_shift", "current", "end", "reset"];
/// Of Doctrine's collections, and of paginators.
#[rustfmt::skip]
const SELECTING_METHODS: &[&str] = &[
    "filter", "getCurrentPageResults", "getItems", "getIterator", "getValues", "matching", "slice", "toArray",
];
const PICKING_METHODS: [&str; 5] = ["current", "findFirst", "first", "get", "last"];
const USER_INTERFACE: &str = "Symfony\\Component\\Security\\Core\\User\\UserInterface";

impl Types<'_, '_> {
    /// A class's name stands for `$this`, and for the class in a static call.
    pub fn of_receiver(&self, receiver: &Node) -> Type {
        receiver.text().map_or_else(|| self.of_php(receiver), Type::object)
    }

    pub(super) fn of_member(&self, receiver: &Type, name: &str) -> Type {
        let mut found: Type = receiver.objects.iter().map(|class| self.of_member_in(class, name)).collect();
        found.is_unknown |= receiver.is_unknown || receiver.objects.is_empty();
        found
    }

    /// What a class lacks, a value of its type can have as one of its descendants.
    fn of_member_in(&self, class: &str, name: &str) -> Type {
        if let Some(inherited) = self.of_own_member(class, name) {
            return inherited;
        }
        let descendants = self.classes.descendants(class);
        let found: Type = descendants.iter().filter_map(|descendant| self.of_own_member(descendant, name)).collect();
        if found.exists() { found } else { Type::unknown() }
    }

    /// What a name gives that reaches these members, of which the first is the one that is read.
    pub fn of_reached(&self, reached: &[(String, Vec<String>)]) -> Type {
        let found: Type =
            reached.iter().filter_map(|(class, members)| self.of_own_member(class, members.first()?)).collect();
        if found.exists() { found } else { Type::unknown() }
    }

    /// An interface can document what its implementation does not.
    pub(super) fn of_own_member(&self, class: &str, name: &str) -> Option<Type> {
        let declared: Vec<Type> =
            self.classes.declarations(class, name).iter().map(|member| self.of_declaration(member)).collect();
        declared.iter().find(|found| self.is_exact(found)).or(declared.first()).cloned()
    }

    /// False for `array`, and for a collection of which the elements are not known.
    fn is_exact(&self, found: &Type) -> bool {
        let may_be_collection = |class: &String| {
            ["Collection", "Form", "Generator", "Iterator", "Repository", "Traversable", "QueryBuilder", "Query"]
                .iter()
                .any(|word| short_name(class).contains(word))
        };
        match &found.element {
            Some(element) => !element.is_unknown,
            None => {
                !found.is_unknown && (!found.objects.iter().any(may_be_collection) || !found.repositories.is_empty())
            }
        }
    }

    /// Its declared type or, where that says too little, what its mapping or its body adds.
    pub(super) fn of_declaration(&self, member: &MemberOf) -> Type {
        self.memo.get_or_infer(Key::Named(member.class.name.clone(), member.name.clone()), || {
            let declared = self.of_hint(&member.hint);
            if self.is_exact(&declared) {
                return declared;
            }
            let inferred = match self.mappings.target(&member.class.name, &member.name) {
                Some((target, true)) => {
                    let mut collection = Type::object("Doctrine\\Common\\Collections\\Collection");
                    collection.add(Type::list(Type::object(target)));
                    collection
                }
                Some((target, false)) => Type::object(target),
                None => member.returns.iter().map(|returned| self.of_php(returned)).collect(),
            };
            let is_more_exact = inferred.tells_something() && (!inferred.is_unknown || declared.objects.is_empty());
            if is_more_exact { inferred } else { declared }
        })
    }

    /// Where its declaration says too little, what the class itself passes to a method that is not public.
    pub(super) fn of_parameter(&self, class: &str, method: &str, position: usize, hint: &Hint) -> Type {
        let declared = self.of_hint(hint);
        let Some(owner) = self.app.class(class).filter(|_| !self.is_exact(&declared)) else { return declared };
        let (Some(calls), Some(method)) = (owner.own_calls.get(method), owner.member(method)) else { return declared };
        let name = method.parameters.get(position).map_or("", |parameter| &parameter.name[1..]);
        let mut given: Type = calls.iter().map(|arguments| self.of_php(arguments.argument(position, name))).collect();
        given.is_unknown |= !self.classes.descendants(class).is_empty();
        if given.tells_something() { given } else { declared }
    }

    pub(super) fn of_function(&self, name: &str, arguments: &Node) -> Type {
        if SELECTING_FUNCTIONS.contains(&name) {
            Type::list(self.element(&self.of_php(arguments.at(0))))
        } else if PICKING_FUNCTIONS.contains(&name) {
            self.element(&self.of_php(arguments.at(0)))
        } else {
            Type::unknown()
        }
    }

    pub(super) fn of_call(&self, receiver: &Type, name: &str, arguments: &Node) -> Type {
        if let Some(known) = self.of_framework_call(name, arguments) {
            return known;
        }
        if !receiver.forms.is_empty() {
            return self.of_form_call(receiver, name, arguments);
        }
        if !receiver.queries.is_empty() {
            return of_query_call(receiver, name, arguments);
        }
        if let Some(found) = self.of_collection_call(receiver, name) {
            return found;
        }
        let declared = self.of_member(receiver, name);
        if self.is_exact(&declared) {
            return declared;
        }
        let entities: Type = self.entities_of(receiver).iter().map(|entity| Type::object(entity)).collect();
        let is_doctrines = entities.exists() && !self.declares(receiver, name);
        match name {
            "getUser" if !declared.tells_something() => Type::object(USER_INTERFACE),
            _ if is_doctrines && (name == "find" || name.starts_with("findOneBy")) => entities,
            _ if is_doctrines && (name == "findAll" || name == "matching" || name.starts_with("findBy")) => {
                Type::list(entities)
            }
            _ => declared,
        }
    }

    /// Whether the application's own code has this method of the receiver.
    pub fn declares(&self, receiver: &Type, method: &str) -> bool {
        let mut declarations = receiver.objects.iter().filter_map(|class| self.classes.member(class, method));
        declarations.any(|member| self.app.files.is_listed(&member.class.file))
    }

    pub(super) fn of_collection_call(&self, receiver: &Type, name: &str) -> Option<Type> {
        if receiver.element.is_none() || receiver.objects.is_empty() {
            None
        } else if SELECTING_METHODS.contains(&name) {
            Some(receiver.clone())
        } else {
            PICKING_METHODS.contains(&name).then(|| self.element(receiver))
        }
    }

    /// The entities of which it is the repository.
    pub fn entities_of(&self, receiver: &Type) -> Vec<String> {
        let of_classes = receiver.objects.iter().flat_map(|class| self.mappings.entities_of(&self.classes, class));
        let mut entities: Vec<String> = receiver.repositories.iter().cloned().chain(of_classes).collect();
        entities.sort();
        entities.dedup();
        entities
    }

    /// The calls whose type is in an argument.
    fn of_framework_call(&self, name: &str, arguments: &Node) -> Option<Type> {
        let class_at = |position| {
            self.app.evaluate(arguments.at(position)).text().filter(|text| text.contains('\\')).map(str::to_owned)
        };
        match name {
            "getRepository" => {
                let entity = class_at(0)?;
                let mut repository = Type::repository(&entity);
                repository.objects.extend(self.mappings.repository_of(&entity).map(str::to_owned));
                Some(repository)
            }
            "find" | "getReference" => class_at(0).map(|entity| Type::object(&entity)),
            "createForm" => class_at(0).map(|class| Type::form(Form::OfType(class))),
            "create" | "createBuilder" => {
                class_at(0).filter(|class| self.forms.has(class)).map(|class| Type::form(Form::OfType(class)))
            }
            "createNamed" | "createNamedBuilder" => class_at(1).map(|class| Type::form(Form::OfType(class))),
            "createFormBuilder" => {
                let data = self.of_php(arguments.argument(0, "data"));
                let mut forms: Type =
                    data.objects.iter().map(|class| Type::form(Form::OfData(class.clone()))).collect();
                forms.is_unknown = data.is_unknown;
                Some(forms)
            }
            _ => None,
        }
    }

    fn of_form_call(&self, receiver: &Type, name: &str, arguments: &Node) -> Type {
        let forms = receiver.forms.iter();
        match (name, arguments.at(0).text()) {
            ("get", Some(child)) => forms.map(|form| self.of_form_child(form, child)).collect(),
            ("getData", _) => forms.map(|form| self.form_data(form)).collect(),
            ("createView" | "getForm" | "handleRequest" | "remove" | "submit", _) => receiver.clone(),
            _ if name.starts_with("add") || name.starts_with("set") => receiver.clone(),
            _ => Type::unknown(),
        }
    }
}

fn of_query_call(query: &Type, name: &str, arguments: &Node) -> Type {
    let entities: Type = query.queries.iter().map(|entity| Type::object(entity)).collect();
    // An argument can ask for arrays.
    let gives_objects = arguments.items().is_empty();
    match name {
        "getResult" | "execute" | "toIterable" if gives_objects => Type::list(entities),
        "getOneOrNullResult" | "getSingleResult" if gives_objects => entities,
        "getQuery" => query.clone(),
        "execute" | "expr" | "toIterable" => Type::unknown(),
        _ if name.starts_with("get") => Type::unknown(),
        _ => query.clone(),
    }
}
