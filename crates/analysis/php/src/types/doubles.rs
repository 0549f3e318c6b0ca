//! The test doubles of PHPUnit, Prophecy and Mockery, none of which need be installed.
//!
//! A double is an instance of its original. It also has that as a type argument, and so has whatever configures it.

use source::File;
use syntax::php::{MemberKind, class_in_string};

use super::{Generic, Invocation, Type, Value};
use crate::{ClassRef, Model};

pub(super) const DOUBLE: &str = "PHPUnit\\Framework\\MockObject\\MockObject";
const BUILDER: &str = "PHPUnit\\Framework\\MockObject\\MockBuilder";
const EXPECTATION: &str = "PHPUnit\\Framework\\MockObject\\Expectation";
const PROPHECY: &str = "Prophecy\\Prophecy\\ObjectProphecy";

#[rustfmt::skip]
const MAKING_A_DOUBLE: [&str; 9] = [
    "createConfiguredMock", "createConfiguredStub", "createMock", "createPartialMock", "createStub", "createTestProxy",
    "getMock", "getMockForAbstractClass", "getMockForTrait",
];
/// A double has these beside its original's methods.
#[rustfmt::skip]
const EXPECTING: [&str; 6] =
    ["expects", "method", "shouldHaveReceived", "shouldNotHaveReceived", "shouldNotReceive", "shouldReceive"];
/// A prophecy passes any other call on to its original.
#[rustfmt::skip]
const OF_A_PROPHECY: [&str; 9] = [
    "addMethodProphecy", "checkProphecyMethodsPredictions", "findProphecyMethodCalls", "getMethodProphecies",
    "makeProphecyMethodCall", "reveal", "willBeConstructedWith", "willExtend", "willImplement",
];

pub(super) fn is_of_phpunit(class: &str) -> bool {
    class.starts_with("PHPUnit\\") || class.starts_with("PHPUnit_")
}

fn is_class_of_double(class: &str) -> bool {
    class == PROPHECY || class.starts_with("Mockery\\") || (is_of_phpunit(class) && class.contains("MockObject"))
}

/// Whether it is declared as a double, as by the hint `MockObject`.
pub(super) fn has_class_of_double(value: &Value<'_>) -> bool {
    value.class_names().into_iter().any(is_class_of_double)
}

pub(super) fn is_double(value: &Value<'_>) -> bool {
    value.argument_as(DOUBLE).is_some()
}

fn double_of<'a>(original: &Type<'a>) -> Type<'a> {
    original.with_generic(&Generic::new(DOUBLE, [original.clone()]))
}

/// An object of a library's class whose methods are all known here.
fn configuring<'a>(class: &str, original: Type<'a>) -> Type<'a> {
    Value::Missing { name: class.into(), generics: vec![Generic::new(class, [original])] }.into()
}

/// A double can also be of a class that is not installed.
fn original<'a>(call: &Invocation<'_, 'a>) -> Option<Type<'a>> {
    let named = || {
        // A name without a namespace may only be a label.
        let class = class_in_string(call.arguments().first()?.text()?).filter(|class| class.contains('\\'))?;
        Some(call.model.instance(&class, call.file))
    };
    let name = if call.name == "getMockBuilder" { "className" } else { "originalClassName" };
    call.class_in(0, name).or_else(named)
}

pub(super) fn result_of<'a>(call: &Invocation<'_, 'a>) -> Option<Type<'a>> {
    let (receiver, name) = (call.receiver, call.name);
    if let Some(original) = receiver.argument_as(PROPHECY) {
        return Some(match name {
            "reveal" => double_of(original),
            _ if OF_A_PROPHECY.contains(&name) => receiver.clone().into(),
            _ => configuring(EXPECTATION, original.clone()),
        });
    }
    if let Some(original) = receiver.argument_as(BUILDER) {
        return Some(if name.starts_with("getMock") { double_of(original) } else { receiver.clone().into() });
    }
    if let Some(original) = receiver.argument_as(EXPECTATION) {
        return Some(if name == "getMock" { double_of(original) } else { receiver.clone().into() });
    }
    if call.is_declared_by_project() {
        return None;
    }
    // Further arguments can give Mockery's double more interfaces.
    let is_mockery = || {
        receiver.class_names() == ["Mockery"] && call.arguments().iter().skip(1).all(|given| given.array().is_some())
    };
    match name {
        _ if MAKING_A_DOUBLE.contains(&name) => Some(double_of(&original(call)?)),
        "mock" | "spy" if is_mockery() => Some(double_of(&original(call)?)),
        "makePartial" | "shouldAllowMockingProtectedMethods" if is_double(receiver) => Some(receiver.clone().into()),
        "getMockBuilder" => Some(configuring(BUILDER, original(call)?)),
        "prophesize" => {
            let generic = Generic::new(PROPHECY, [original(call)?]);
            Some(call.model.instance(PROPHECY, call.file).with_generic(&generic))
        }
        // Mockery's `expects()->send(1)` spells the call as a prophecy does.
        _ if (name == "allows" || EXPECTING.contains(&name)) && call.arguments().is_empty() && is_double(receiver) => {
            Some(configuring(PROPHECY, receiver.argument_as(DOUBLE)?.clone()))
        }
        _ if EXPECTING.contains(&name) => {
            let original = call.model.doubled(receiver, name).known();
            original.exists().then(|| configuring(EXPECTATION, original))
        }
        _ => None,
    }
}

impl<'a> Model<'a> {
    /// What has the member of this name, if it is asked of this receiver.
    pub(super) fn answering(&self, receiver: &Value<'a>, name: &str) -> Type<'a> {
        match receiver.argument_as(PROPHECY) {
            Some(original) if !OF_A_PROPHECY.contains(&name) => original.without_templates(),
            Some(original) => configuring(PROPHECY, original.clone()),
            None if EXPECTING.contains(&name) && is_double(receiver) && !self.declares(receiver, name) => {
                configuring(EXPECTATION, Type::unknown())
            }
            None => receiver.clone().into(),
        }
    }

    pub(super) fn doubled_by_receiver(&self, file: &'a File, access: usize) -> Type<'a> {
        let method = file.member_name(&file.php().accesses[access]);
        let receivers = self.receivers_of_access(file, access);
        let each: Vec<Type<'a>> = receivers.iter().map(|receiver| self.doubled(receiver, method)).collect();
        // `Kiln|MockObject` is one object, but beside a double that was seen made, a bare `MockObject` is another.
        let has_another = receivers.iter().any(is_double) && !each.iter().all(Type::exists);
        each.into_iter().collect::<Type<'a>>().open_if(has_another)
    }

    /// The original, if a call of `method` on this receiver configures a double.
    fn doubled(&self, receiver: &Value<'a>, method: &str) -> Type<'a> {
        if *receiver == Value::Unknown {
            return Type::unknown();
        }
        if self.declares(receiver, method) {
            return Type::default();
        }
        if let Some(original) = [DOUBLE, BUILDER, EXPECTATION].into_iter().find_map(|class| receiver.argument_as(class))
        {
            return original.clone();
        }
        // Only a double of such a class could answer the call.
        let cannot_answer = |class: &ClassRef<'a>| {
            let answers = |subtype| {
                [method, "__call", "__callStatic"].iter().any(|name| self.declares(&Value::of(subtype), name))
            };
            self.lineage(*class).has_all_code() && !self.with_subtypes(*class).into_iter().any(answers)
        };
        let classes: Vec<_> =
            receiver.classes().iter().copied().filter(|class| !is_class_of_double(class.name())).collect();
        if classes.is_empty() || !(has_class_of_double(receiver) || classes.iter().all(cannot_answer)) {
            return Type::default();
        }
        Value::Object { classes, is_this: false, generics: Vec::new() }.into()
    }

    /// Whether the receiver has the method otherwise than by being a double.
    fn declares(&self, receiver: &Value<'a>, method: &str) -> bool {
        let mut declarations =
            receiver.classes().iter().flat_map(|class| self.lookup(*class, MemberKind::Method, method));
        declarations.any(|declared| !is_class_of_double(declared.class.name()))
    }
}
