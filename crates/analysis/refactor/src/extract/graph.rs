//! A function's control flow, with at most one thing happening to one variable at each node.

pub type NodeId = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Warns if the variable is undefined.
    Read,
    /// Takes an undefined variable for `null`, as `isset` does.
    Probe,
    Assign,
    /// Keeps a part of the value, and defines the variable if need be: `$rows[] = 1`.
    Modify,
    /// Changes it or not, as a callee that is not known.
    MayModify,
    /// Makes it another name of some other value: `$row = &$rows[0]`.
    Bind,
    Unset,
    UnsetElement,
}

impl Effect {
    pub fn defines(self) -> bool {
        matches!(self, Self::Assign | Self::Modify | Self::Bind)
    }

    pub fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::Probe)
    }
}

pub struct Node {
    pub event: Option<(String, Effect)>,
    pub is_selected: bool,
    /// Where an exception goes is among them.
    pub successors: Vec<NodeId>,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
}

impl Graph {
    pub const START: NodeId = 0;

    pub fn effect_on(&self, variable: &str, node: NodeId) -> Option<Effect> {
        self.nodes[node].event.as_ref().filter(|(name, _)| name == variable).map(|(_, effect)| *effect)
    }

    /// The nodes on the paths from `starts`. A path ends at a node that `stops_at`, which is among them.
    pub fn reached(&self, starts: &[NodeId], stops_at: impl Fn(NodeId) -> bool) -> Vec<NodeId> {
        let mut is_seen = vec![false; self.nodes.len()];
        let mut reached = Vec::new();
        let mut pending = starts.to_vec();
        while let Some(node) = pending.pop() {
            if std::mem::replace(&mut is_seen[node], true) {
                continue;
            }
            reached.push(node);
            if !stops_at(node) {
                pending.extend(&self.nodes[node].successors);
            }
        }
        reached
    }
}
