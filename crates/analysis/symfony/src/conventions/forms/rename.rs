//! What follows from a form field's name: its label, its name in requests, and its blocks in a theme.

use source::{Edit, Refusable};

use super::FORM_FIELD;
use crate::conventions::fields::{FieldUse, Follower};
use crate::conventions::shared::rename::{Occurrence, Texts};

impl Follower<'_, '_> {
    pub fn rename_form_field(&mut self, found: &FieldUse, edit: &Edit) {
        let forms = self.model.fields().form_names.iter().filter(|(place, _)| *place == found.place);
        self.renamed.extend(forms.map(|(_, form)| (form.clone(), found.name.clone(), edit.text.clone())));
        let note = format!(
            "The form field `{}` is now `{}`, also in requests and in a label that is made from its name.",
            found.name, edit.text
        );
        self.change.notes.push(note);
    }

    /// The later of two children with one name replaces the other.
    pub fn refuse_taken_children(&self) -> Refusable<()> {
        let fields = self.model.fields();
        for (form, _, new) in &self.renamed {
            let mut namesakes = fields.uses.iter().filter(|found| found.label == FORM_FIELD && found.name == *new);
            let is_in_same_file = |found: &FieldUse| {
                self.change.edits.iter().any(|edit| edit.range.file == found.place.file && edit.text == *new)
            };
            let is_in_form = |found: &&FieldUse| {
                fields.form_names.contains(&(found.place.clone(), form.clone()))
                    && (is_in_same_file(found) || !["", "form"].contains(&form.as_str()))
            };
            if let Some(FieldUse { place, .. }) = namesakes.find(is_in_form) {
                return Err(format!("the name `{new}` is taken by a form's field at `{}`", self.files().cite(place)));
            }
        }
        Ok(())
    }

    /// `post[title]` in a test or a script. An id such as `post_title` can be anything else too.
    pub fn follow_request_names(&mut self) {
        for (form, old, new) in std::mem::take(&mut self.renamed) {
            let texts = Texts::holding(self.files(), &old);
            let fields = self.model.fields();
            let edited = self.change.edited();
            let is_kept = |found: &&FieldUse| {
                found.label == FORM_FIELD
                    && found.name == old
                    && !edited.overlaps(&found.place)
                    && fields.form_names.contains(&(found.place.clone(), form.clone()))
            };
            let is_ambiguous = fields.uses.iter().any(|found| is_kept(&found));
            for found in texts.occurrences(&old).iter().filter(|found| found.is_in_brackets()) {
                if !form.is_empty() && !is_ambiguous && found.follows_word(&format!("{form}[")) {
                    self.change.edits.push(found.replaced_by(&new));
                } else if found.follows_word("][") || found.follows_word(&format!("{form}[")) {
                    self.offer([found.replaced_by(&new)]);
                }
            }
            let nested = texts
                .parts(&old)
                .into_iter()
                .filter(|found| found.may_end_theme_block() && !found.follows_word(&format!("_{form}_")));
            let is_others = |found: &Occurrence<'_>| {
                fields.form_names.iter().any(|(_, other)| found.follows_word(&format!("_{other}_")))
            };
            self.offer(nested.filter(|found| !is_others(found)).map(|found| found.replaced_by(&new)));
            let (old_id, new_id) = (format!("{form}_{old}"), format!("{form}_{new}"));
            for found in texts.parts(&old_id).iter().filter(|found| !form.is_empty() && found.could_be_field_id()) {
                if found.is_in_theme_block() && !is_ambiguous {
                    self.change.edits.push(found.replaced_by(&new_id));
                } else {
                    self.offer([found.replaced_by(&new_id)]);
                }
            }
        }
    }
}
