//! The application's calls in PHP, and what their receivers are.

use php::{CallRef, Value};
use source::File;
use syntax::php::{CONSTRUCTOR, CallKind, NameKind, TypeId};

use super::App;

/// Whether an expression is an instance of one of some classes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// It is of another class, and that or an ancestor is not installed.
    Unlikely,
    /// Its type is unknown.
    Uncertain,
    Certain,
}

impl<'a> App<'a> {
    /// The calls of the methods of these names, static ones too.
    pub fn method_calls(&self, names: &[&str]) -> Vec<CallRef<'a>> {
        self.calls_named(CallKind::Method, |name| names.contains(&name))
    }

    /// Each `new` of a class whose full name passes the test.
    pub fn instantiations(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<CallRef<'a>> {
        let mut calls = self.calls_named(CallKind::New, |name| name == CONSTRUCTOR);
        calls.retain(|call| call.receiver().text().is_some_and(&is_wanted));
        calls
    }

    pub fn calls_named(&self, kind: CallKind, is_wanted: impl Fn(&str) -> bool) -> Vec<CallRef<'a>> {
        let mut calls = self.php.calls_named(is_wanted);
        calls.retain(|call| call.kind() == kind && self.has_file(call.file));
        calls
    }

    pub fn receiver_fit(&self, call: CallRef<'a>, classes: &[&str]) -> Fit {
        self.fit(call.file, call.receiver_type(), classes)
    }

    pub fn is_on(&self, call: CallRef<'a>, classes: &[&str]) -> bool {
        self.receiver_fit(call, classes) == Fit::Certain
    }

    /// `classes` has full names. It lists each of Symfony's own subtypes too, since those need not be installed.
    pub fn fit(&self, file: &'a File, expression: TypeId, classes: &[&str]) -> Fit {
        let is_listed = |name: &str| classes.iter().any(|class| NameKind::Class.same(class, name));
        let of_missing = |name: &str| match name {
            _ if is_listed(name) => Fit::Certain,
            _ if name.starts_with("Symfony\\") || !name.contains('\\') => Fit::No,
            _ => Fit::Unlikely,
        };
        let mut fit = Fit::No;
        for value in self.php.receivers(file, expression) {
            match value {
                Value::Unknown => fit = fit.max(Fit::Uncertain),
                Value::Missing { name, .. } => fit = fit.max(of_missing(&name)),
                Value::Object { classes, .. } => {
                    for lineage in classes.iter().map(|class| self.php.lineage(*class)) {
                        if lineage.names().any(is_listed) {
                            return Fit::Certain;
                        }
                        fit = lineage.missing.iter().map(|name| of_missing(name)).fold(fit, Fit::max);
                    }
                }
                _ => {}
            }
        }
        fit
    }
}
