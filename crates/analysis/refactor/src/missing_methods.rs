//! Gives a class the methods that its interfaces, parents and traits leave to it. Each throws until it is written.

use php::{ClassRef, MemberRef, Model};
use php_ast::Span;
use source::{File, Origin};
use syntax::php::{ClassKind, MemberForm, MemberKind, NameKind};
use syntax::text::{indentation_at, line_start, skip_trivia, words_in};

use super::imports::{self, Importer, names_in_code, scope_at};
use super::{Refusable, Target};
use crate::reference::Report;

const DEFAULT_INDENTATION: &str = "    ";
const MODIFIERS: [&str; 5] = ["abstract", "private", "protected", "public", "static"];
/// PHP gives every enum their methods.
const ENUM_INTERFACES: [&str; 2] = ["UnitEnum", "BackedEnum"];

pub fn plan<'a>(model: &Model<'a>, target: Target<'a>, interface: Option<&str>, report: &mut Report) -> Refusable<()> {
    let class = target.class()?;
    let file = class.file();
    if matches!(class.get().kind, ClassKind::Interface | ClassKind::Trait) {
        return Err(format!("`{}` is no class or enum, and so implements nothing", class.name()));
    }
    let whole = target.declaration().whole;
    let scope = scope_at(file, whole.start);
    let mut importer = Importer::new(model, file, scope);
    let lineage = model.lineage(class);
    let mut supertypes = lineage.classes.clone();
    let mut missing_types = lineage.missing.clone();
    if let Some(name) = interface {
        let interface = find_interface(model, file, scope, name)?;
        if !supertypes.contains(&interface) {
            declare_interface(class, &importer.spell_class(interface.name()), report);
            report.change.notes.push(format!("It now implements `{}`.", interface.name()));
            supertypes.extend(&model.lineage(interface).classes);
            missing_types.extend(&model.lineage(interface).missing);
        }
    }

    let (methods, properties): (Vec<_>, Vec<_>) = unimplemented(model, class, &supertypes)
        .into_iter()
        .partition(|member| member.get().kind == MemberKind::Method);
    let layout = Layout::of(class, whole);
    let stubs: Vec<String> = methods.iter().map(|method| stub(model, *method, &layout, &mut importer)).collect();
    if !stubs.is_empty() {
        append(file, whole, &stubs.join("\n\n"), report);
    }
    importer.write(report);

    let notes = &mut report.change.notes;
    let names: Vec<&str> = methods.iter().map(|method| method.get().name.as_str()).collect();
    notes.push(match names[..] {
        [] => format!("`{}` lacks no method of the supertypes that were read.", class.name()),
        _ => format!("Added `{}`. Each throws until you write its body.", names.join("`, `")),
    });
    notes.extend(properties.iter().map(|property| format!("It also needs the property `{}`.", property.full_name())));
    notes.extend(missing_types.iter().map(|name| format!("`{name}` is not installed, so its methods are unknown.")));
    Ok(())
}

/// By what the name means in the class's file, or else by the one declaration that has it.
fn find_interface<'a>(model: &Model<'a>, file: &'a File, scope: usize, name: &str) -> Refusable<ClassRef<'a>> {
    let as_written = file.php().scopes[scope].resolve(NameKind::Class, name).full_name;
    let mut found = model.classes_named(&as_written, file);
    if found.is_empty() {
        found = model.classes_named(&imports::full_name_of(model, NameKind::Class, name)?, file);
    }
    match found.first() {
        Some(interface) if interface.get().kind == ClassKind::Interface => Ok(*interface),
        Some(other) => Err(format!("`{}` is no interface", other.name())),
        None => Err(format!("nothing in the project or its installed packages declares `{name}`")),
    }
}

fn declare_interface(class: ClassRef<'_>, spelled: &str, report: &mut Report) {
    let file = class.file();
    let text = file.text();
    // The end of the last token before the opening brace.
    let mut end = class.get().place.end as usize;
    while let Some(next) = skip_trivia(&text[end..]).chars().next().filter(|next| *next != '{') {
        end = text.len() - skip_trivia(&text[end..]).len() + next.len_utf8();
    }
    let header = &text[class.get().place.end as usize..end];
    let has_list = words_in(header).any(|(_, word)| word.eq_ignore_ascii_case("implements"));
    let added = if has_list { format!(", {spelled}") } else { format!(" implements {spelled}") };
    report.edit(file, Span::new(end as u32, end as u32), &added);
}

/// For each name, the nearest abstract declaration that nothing implements.
fn unimplemented<'a>(model: &Model<'a>, class: ClassRef<'a>, supertypes: &[ClassRef<'a>]) -> Vec<MemberRef<'a>> {
    let is_implemented = |required: MemberRef<'a>| {
        // An abstract class can declare a method abstract again. A trait or an interface cannot take one away.
        let decides = |member: &MemberRef<'a>| match member.get().form {
            MemberForm::Virtual => false,
            MemberForm::Abstract => !matches!(member.class.get().kind, ClassKind::Interface | ClassKind::Trait),
            _ => true,
        };
        let nearest = model.lookup(class, required.get().kind, &required.get().name).into_iter().find(decides);
        nearest.is_some_and(|member| member.get().form != MemberForm::Abstract || member.class == class)
    };
    let mut missing: Vec<MemberRef<'a>> = Vec::new();
    let demanding = supertypes.iter().filter(|supertype| !ENUM_INTERFACES.contains(&supertype.name()));
    for member in demanding.flat_map(|supertype| supertype.members()) {
        let (kind, name) = (member.get().kind, &member.get().name);
        let is_listed = missing.iter().any(|other| other.get().kind == kind && kind.same(&other.get().name, name));
        if member.get().form == MemberForm::Abstract && !is_listed && !is_implemented(member) {
            missing.push(member);
        }
    }
    missing
}

/// How the class indents.
struct Layout {
    member: String,
    step: String,
}

impl Layout {
    fn of(class: ClassRef<'_>, whole: Span) -> Self {
        let text = class.file().text();
        let outer = indentation_at(text, whole.start);
        let written = class.members().filter(|member| member.get().form != MemberForm::Virtual);
        let steps = written.filter_map(|member| {
            indentation_at(text, member.get().declaration.whole.start)
                .strip_prefix(outer)
                .filter(|step| !step.is_empty())
        });
        let of_file = if text.contains("\n\t") { "\t" } else { DEFAULT_INDENTATION };
        let step = steps.min_by_key(|step| step.len()).unwrap_or(of_file);
        Self { member: format!("{outer}{step}"), step: step.to_owned() }
    }
}

fn stub<'a>(model: &Model<'a>, method: MemberRef<'a>, layout: &Layout, importer: &mut Importer<'_, 'a>) -> String {
    let file = method.file();
    let declaration = &method.get().declaration;
    let before_name = &file.text()[declaration.whole.start as usize..declaration.name.start as usize];
    let keyword = before_name.to_ascii_lowercase().rfind("function").unwrap_or_default();
    let words = before_name[..keyword].split_whitespace().rev().map(str::to_ascii_lowercase);
    let modifiers: Vec<String> = words.take_while(|word| MODIFIERS.contains(&word.as_str())).collect();
    let has = |modifier: &str| modifiers.iter().any(|word| word == modifier);
    let visibility = ["private", "protected"].into_iter().find(|word| has(word)).unwrap_or("public");
    let binding = if has("static") { " static" } else { "" };

    let span = Span::new(declaration.whole.start + keyword as u32, declaration.whole.end);
    let mut signature = respelled(model, method, span, importer).trim_end_matches(';').trim_end().replace('\r', "");
    if file.origin == Origin::Php {
        // The listing of PHP's own methods leaves a space where a parameter has no type.
        signature = signature.replace("( $", "($").replace(",  $", ", $");
    }
    let Layout { member: indentation, step } = layout;
    let old_indentation = indentation_at(file.text(), span.start);
    let signature = signature.replace(&format!("\n{old_indentation}"), &format!("\n{indentation}"));
    let opening = if signature.contains('\n') { " {".to_owned() } else { format!("\n{indentation}{{") };
    let body = "throw new \\LogicException(__METHOD__ . ' is not implemented');";
    format!("{indentation}{visibility}{binding} {signature}{opening}\n{indentation}{step}{body}\n{indentation}}}")
}

/// A part of a method's declaration, with each name as the implementing class must write it.
fn respelled<'a>(model: &Model<'a>, method: MemberRef<'a>, span: Span, importer: &mut Importer<'_, 'a>) -> String {
    let file = method.file();
    let mut code = String::new();
    let mut done = span.start;
    for name in names_in_code(file, span) {
        let written = file.slice(name.span);
        let follows_class = written.eq_ignore_ascii_case("static") || method.class.get().kind == ClassKind::Trait;
        let full_name = model.full_name(&file.php().scopes[name.scope], name.kind, written);
        let spelling = match (&name.keyword_for, name.kind) {
            (Some(_), _) if follows_class => written.to_owned(),
            (Some(class), _) => importer.spell_class(class),
            (None, NameKind::Class) => importer.spell_class(&full_name),
            (None, _) if full_name.contains('\\') => format!("\\{full_name}"),
            (None, _) => full_name,
        };
        code += file.slice(Span::new(done, name.span.start));
        code += &spelling;
        done = name.span.end;
    }
    code + file.slice(Span::new(done, span.end))
}

/// Puts members at the end of a class.
fn append(file: &File, class: Span, members: &str, report: &mut Report) {
    let text = file.text();
    let closing_brace = class.end - 1;
    let code = text[..closing_brace as usize].trim_end();
    let indentation = indentation_at(text, class.start);
    let is_empty = code.ends_with('{') && !text[line_start(text, code.len() as u32)..code.len()].contains("//");
    let separator = if is_empty { "\n" } else { "\n\n" };
    report.edit(file, Span::new(code.len() as u32, closing_brace), &format!("{separator}{members}\n{indentation}"));
}
