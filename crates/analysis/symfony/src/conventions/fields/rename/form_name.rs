//! The name that a form has in requests, which follows from its type's class.

use php::ClassRef;
use source::Change;

use crate::app::App;
use crate::conventions::forms::default_block_prefix;
use crate::conventions::shared::rename::{Texts, offered};

/// A form is named after its type, unless that says otherwise. Only the places that spell its name need a decision.
pub fn follow_form_name(app: &App<'_>, class: ClassRef<'_>, new_class: &str, change: &mut Change) {
    let lineage = app.lineage(class.name());
    let has_own_prefix = lineage.classes.iter().any(|owner| owner.is_own() && owner.member("getBlockPrefix").is_some());
    let is_form_type = lineage.names().any(|name| name == "Symfony\\Component\\Form\\AbstractType");
    let (old, new) = (default_block_prefix(class.name()), default_block_prefix(new_class));
    if !is_form_type || !class.is_concrete() || has_own_prefix || old == new || old.is_empty() {
        return;
    }
    change
        .notes
        .push(format!("The form `{old}` is now `{new}`, also in requests. `getBlockPrefix` would keep its name."));
    let sources = lineage.classes.iter().filter_map(|owner| owner.file().exact_text());
    let type_source: String = sources.collect();
    let texts = Texts::holding(app.files, &old);
    let spellings = texts.parts(&old).into_iter().filter(|found| found.may_name_form(&type_source));
    change.uncertain.extend(spellings.map(|found| offered(app.files, found.replaced_by(&new))));
}
