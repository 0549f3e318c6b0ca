//! What the project's declarations say about a call: how it takes its arguments, and what it gives.

use php::{ClassRef, Model, Value};
use php_ast::{Expr, ExprKind, Span};
use source::{File, Origin};
use syntax::php::{
    AccessForm, Callee, ClassKind, MemberForm, MemberKind, NameKind, Recipe, Signature, TypeId, short_name,
};

/// The functions and methods of database drivers that keep the references that they are given.
const BINDERS: [&str; 8] = [
    "bindcolumn",
    "bindparam",
    "bind_param",
    "bind_result",
    "mysqli_stmt_bind_param",
    "mysqli_stmt_bind_result",
    "oci_bind_by_name",
    "oci_define_by_name",
];
/// These parameters of PHP's own functions are filled whatever they held.
const RESULT_PARAMETERS: [&str; 4] = ["matches", "count", "result", "result_code"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Value,
    /// By reference, for a result alone.
    Result,
    /// By reference, until the call returns.
    Borrowed,
    /// By reference, which the callee can keep.
    Shared,
    /// By value, or else as [`Self::Shared`].
    MaybeShared,
    Unknown,
}

/// The parameters that an argument can go to.
#[derive(Clone, Copy)]
pub enum Slot<'a> {
    Position(usize),
    Named(&'a str),
    Spread,
}

pub struct Callees<'m, 'a> {
    pub model: &'m Model<'a>,
    pub file: &'a File,
}

impl<'a> Callees<'_, 'a> {
    pub fn function(&self, name: Span) -> Callee {
        let names = &self.file.php().names;
        let found = names.iter().position(|used| used.span == name && used.kind == NameKind::Function);
        found.map_or(Callee::Unknown, Callee::Function)
    }

    /// By the method's name, or by the class's after `new`.
    pub fn method(&self, name: Span) -> Callee {
        let accesses = &self.file.php().accesses;
        let found = accesses.iter().position(|access| access.name == name && access.kind == MemberKind::Method);
        found.map_or(Callee::Unknown, Callee::Method)
    }

    /// In lower case, without its namespace, and as it was before any `use function … as`.
    pub fn name(&self, callee: Callee) -> String {
        let facts = self.file.php();
        match callee {
            Callee::Unknown => String::new(),
            Callee::Method(access) => self.file.member_name(&facts.accesses[access]).to_ascii_lowercase(),
            Callee::Function(name) => {
                let used = &facts.names[name];
                let meaning = facts.scopes[used.scope].resolve(used.kind, self.file.slice(used.span));
                short_name(&meaning.full_name).to_ascii_lowercase()
            }
        }
    }

    pub fn passing(&self, callee: Callee, slot: Slot<'_>) -> Passing {
        let is_binder = BINDERS.contains(&self.name(callee).as_str());
        let Some(signatures) = self.signatures(callee) else {
            return if is_binder { Passing::MaybeShared } else { Passing::Unknown };
        };
        let passing_to = |(origin, signature): &(Origin, &Signature)| {
            let parameters = &signature.parameters;
            // Only a variadic parameter takes what is left over.
            let (parameter, is_certain) = match slot {
                Slot::Position(position) => {
                    (parameters.get(position).or(parameters.last()), position < parameters.len())
                }
                Slot::Named(name) => match parameters.iter().find(|parameter| parameter.name == name) {
                    Some(parameter) => (Some(parameter), true),
                    None => (parameters.last(), false),
                },
                Slot::Spread => (parameters.iter().find(|parameter| parameter.is_reference), false),
            };
            let Some(parameter) = parameter.filter(|parameter| parameter.is_reference) else { return Passing::Value };
            match (*origin == Origin::Php && !is_binder, is_certain) {
                (true, true) if RESULT_PARAMETERS.contains(&parameter.name.as_str()) => Passing::Result,
                (true, _) => Passing::Borrowed,
                (false, true) => Passing::Shared,
                (false, false) => Passing::MaybeShared,
            }
        };
        let agree = |left, right| if left == right { left } else { Passing::MaybeShared };
        signatures.iter().map(passing_to).reduce(agree).unwrap_or(Passing::Value)
    }

    /// `None` unless all that the call can reach are known.
    fn signatures(&self, callee: Callee) -> Option<Vec<(Origin, &'a Signature)>> {
        let access = match callee {
            Callee::Unknown => return None,
            Callee::Method(access) => &self.file.php().accesses[access],
            Callee::Function(name) => {
                let functions = self.model.meant_by(self.file, name);
                let signatures = functions.iter().map(|function| (function.file().origin, &function.get().signature));
                return (!functions.is_empty()).then(|| signatures.collect());
            }
        };
        let name = self.file.member_name(access);
        let receivers = self.model.receivers(self.file, access.receiver);
        let mut signatures = Vec::new();
        for receiver in &receivers {
            let Value::Object { classes, .. } = receiver else { return None };
            let mut methods = self.model.reached(self.file, access, name, classes).concat();
            if access.form == AccessForm::Instantiation {
                // Unlike other methods, a constructor need not agree with its parent's.
                methods.truncate(1);
                if methods.is_empty() && classes.iter().all(|class| self.is_complete(*class)) {
                    continue;
                }
            }
            if methods.is_empty() || methods.iter().any(|method| method.get().form == MemberForm::TraitAlias) {
                return None;
            }
            signatures.extend(methods.iter().map(|method| (method.file().origin, &method.get().signature)));
        }
        (!receivers.is_empty()).then_some(signatures)
    }

    fn is_complete(&self, class: ClassRef<'a>) -> bool {
        class.get().kind == ClassKind::Concrete && self.model.lineage(class).missing.is_empty()
    }

    /// Whether something is known to happen when the value of this expression is released.
    pub fn has_destructor(&self, value: &Expr<'_, '_>) -> bool {
        let callee = match &value.kind {
            ExprKind::New(new) => self.method(new.class.span),
            ExprKind::FunctionCall(call) => self.function(call.name.span),
            ExprKind::MethodCall(call) | ExprKind::NullsafeMethodCall(call) => self.method(call.method.span),
            ExprKind::StaticMethodCall(call) => self.method(call.method.span),
            _ => return false,
        };
        let destructs = |value: &Value<'a>| {
            let Value::Object { classes, .. } = value else { return false };
            classes.iter().any(|class| !self.model.lookup(*class, MemberKind::Method, "__destruct").is_empty())
        };
        self.name(callee) == "tmpfile" || self.model.receivers(self.file, self.result(callee)).iter().any(destructs)
    }

    fn result(&self, callee: Callee) -> TypeId {
        let facts = self.file.php();
        if let Callee::Method(access) = callee
            && facts.accesses[access].form == AccessForm::Instantiation
        {
            return facts.accesses[access].receiver;
        }
        let is_result = |candidate: &Recipe| match (candidate, callee) {
            (Recipe::Member(place), Callee::Method(called)) | (Recipe::Global(place), Callee::Function(called)) => {
                *place == called
            }
            _ => false,
        };
        facts.types.iter().position(is_result).map_or(TypeId::UNKNOWN, TypeId)
    }
}
