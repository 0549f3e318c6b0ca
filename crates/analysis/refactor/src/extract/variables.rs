//! Which variables cross the edge of the selection, and how.

use super::graph::{Effect, Graph, NodeId};
use super::lowering::Flow;

pub struct Crossing<'f> {
    pub name: &'f str,
    pub input: Option<Input>,
    pub is_output: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Value,
    Reference,
}

/// Every variable of the selection. Parameters keep their order, and the others follow as they first appear.
pub fn crossing(flow: &Flow) -> Result<Vec<Crossing<'_>>, String> {
    let mut names: Vec<&str> = Vec::new();
    for (name, _) in flow.graph.nodes.iter().filter_map(|node| node.event.as_ref()) {
        if !names.contains(&name.as_str()) {
            names.push(name);
        }
    }
    let variables = names.into_iter().map(|name| Variable { flow, name });
    variables.filter(|variable| variable.has_selected(|_| true)).map(|variable| variable.crossing()).collect()
}

struct Variable<'f> {
    flow: &'f Flow,
    name: &'f str,
}

impl<'f> Variable<'f> {
    fn crossing(&self) -> Result<Crossing<'f>, String> {
        let Flow { entry, exit, handler, .. } = *self.flow;
        let name = self.name;
        let is_written = self.has_selected(Effect::writes);
        let may_exist = self.may_be_defined_at(entry);
        let may_be_missing = self.may_be_undefined_at(entry);
        let is_read_first = self.is_needed_within_selection();

        // A value that is released early or late is as good as a value that is needed.
        let is_held = self.is_held();
        let can_continue = self.flow.can_continue();
        let is_needed_after = can_continue && (self.is_needed_from(exit) || (is_held && self.may_be_defined_at(exit)));
        let is_needed_on_throw = handler.is_some_and(|handler| is_held || self.is_needed_from(handler));
        let is_needed_later = is_needed_after || is_needed_on_throw;
        if self.has_selected(|effect| matches!(effect, Effect::Bind | Effect::Unset)) {
            self.check_bindings(may_exist, is_needed_later)?;
            return Ok(Crossing { name, input: None, is_output: false });
        }

        let is_output = is_written && is_needed_after;
        let keeps_old_value = is_output && self.can_pass_unassigned();
        let is_input = (is_read_first || keeps_old_value) && may_exist;
        let is_only_maybe_written = !self.has_selected(|effect| effect.writes() && effect != Effect::MayModify);
        let is_shared = self.is_aliased() && (is_input || is_needed_later);
        let is_watched = is_needed_on_throw || (is_held && (may_exist || !can_continue));
        let cannot_be_copied = (is_input && may_be_missing) || (is_output && self.may_be_undefined_at(exit));
        let needs_reference =
            is_shared || (is_written && is_watched) || cannot_be_copied || (is_output && is_only_maybe_written);
        if !needs_reference {
            return Ok(Crossing { name, input: is_input.then_some(Input::Value), is_output });
        }
        // A reference turns an undefined variable into `null`, which is read without a warning.
        if may_be_missing && self.may_be_read_undefined() {
            return Err(format!("`${name}` may be undefined where it is read; give it a value before the lines"));
        }
        Ok(Crossing { name, input: Some(Input::Reference), is_output: false })
    }

    /// `unset` and `=&` act on the name, so neither a result nor a reference takes them to the caller.
    fn check_bindings(&self, may_exist: bool, is_needed_later: bool) -> Result<(), String> {
        let name = self.name;
        if self.has_selected(|effect| effect == Effect::Bind) {
            let bindings = self.nodes_with(|effect| effect == Effect::Bind);
            let bound = self.flow.graph.reached(&bindings, |node| self.effect(node) == Some(Effect::Unset));
            // Even unused, it keeps an element shared among the copies of its array.
            let is_outside = |node: &NodeId| !self.is_selected(*node) && self.flow.graph.nodes[*node].event.is_some();
            if may_exist || is_needed_later || bound.iter().any(is_outside) {
                return Err(format!("the reference `${name}` outlasts the lines; select all its uses and its `unset`"));
            }
        }
        if self.has_selected(|effect| effect == Effect::Unset) && (may_exist || is_needed_later) {
            return Err(format!("the lines unset `${name}`, which is also used outside them; leave the `unset` out"));
        }
        Ok(())
    }

    fn is_aliased(&self) -> bool {
        self.flow.aliased.contains(self.name)
    }

    /// A result that is stored and never looked at is taken for a guard, such as a lock.
    fn is_held(&self) -> bool {
        let is_unused = self.nodes_with(|effect| effect != Effect::Assign).is_empty();
        self.flow.held.contains(self.name) || (is_unused && self.flow.results.contains(self.name))
    }

    fn effect(&self, node: NodeId) -> Option<Effect> {
        self.flow.graph.effect_on(self.name, node)
    }

    fn is_selected(&self, node: NodeId) -> bool {
        self.flow.graph.nodes[node].is_selected
    }

    fn nodes_with(&self, is_wanted: impl Fn(Effect) -> bool) -> Vec<NodeId> {
        (0..self.flow.graph.nodes.len()).filter(|node| self.effect(*node).is_some_and(&is_wanted)).collect()
    }

    fn has_selected(&self, is_wanted: impl Fn(Effect) -> bool) -> bool {
        self.nodes_with(is_wanted).into_iter().any(|node| self.is_selected(node))
    }

    /// Whether what the variable was no longer matters. An assignment to an alias goes to what it was bound to.
    fn is_replaced_at(&self, node: NodeId) -> bool {
        match self.effect(node) {
            Some(Effect::Bind | Effect::Unset) => true,
            Some(Effect::Assign) => !self.is_aliased(),
            _ => false,
        }
    }

    fn is_used_at(&self, node: NodeId) -> bool {
        self.effect(node).is_some() && !self.is_replaced_at(node)
    }

    fn is_needed_from(&self, start: NodeId) -> bool {
        let reached = self.flow.graph.reached(&[start], |node| self.is_replaced_at(node));
        reached.into_iter().any(|node| self.is_used_at(node))
    }

    /// The nodes of one run through the selection at which the variable can still be what it was before.
    fn reached_unreplaced(&self) -> Vec<NodeId> {
        let stops_at = |node| self.is_replaced_at(node) || !self.is_selected(node);
        self.flow.graph.reached(&[self.flow.entry], stops_at)
    }

    fn is_needed_within_selection(&self) -> bool {
        self.reached_unreplaced().into_iter().any(|node| self.is_selected(node) && self.is_used_at(node))
    }

    fn can_pass_unassigned(&self) -> bool {
        self.reached_unreplaced().contains(&self.flow.exit)
    }

    fn may_be_defined_at(&self, target: NodeId) -> bool {
        let writes = self.nodes_with(|effect| effect.writes() && effect != Effect::Unset);
        self.flow.graph.reached(&writes, |node| self.effect(node) == Some(Effect::Unset)).contains(&target)
    }

    fn may_be_undefined_at(&self, target: NodeId) -> bool {
        let mut starts = self.nodes_with(|effect| effect == Effect::Unset);
        starts.push(Graph::START);
        self.flow.graph.reached(&starts, |node| self.effect(node).is_some_and(Effect::defines)).contains(&target)
    }

    fn may_be_read_undefined(&self) -> bool {
        let stops_at = |node| self.effect(node).is_some_and(|effect| effect.defines() || effect == Effect::Unset);
        let reached = self.flow.graph.reached(&[self.flow.entry], stops_at);
        reached.into_iter().any(|node| self.effect(node) == Some(Effect::Read))
    }
}
