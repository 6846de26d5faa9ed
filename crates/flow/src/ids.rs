//! Indexes into a [`Flow`], and the ids that a session hands out.

use std::ops::Index;

use serde::{Deserialize, Serialize};

use crate::{Actor, Flow, Instruction, Place, Rule, Tool, Variable, Watcher};

macro_rules! index_into {
    ($($(#[$doc:meta])* $id:ident => $table:ident: $item:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $id(pub u32);

        impl $id {
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for Flow {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$table[id.index()]
            }
        }
    )*};
}

index_into! {
    VarId => variables: Variable;
    ToolId => tools: Tool;
    RuleId => rules: Rule;
    ActorId => actors: Actor;
    PlaceId => places: Place;
    WatcherId => watchers: Watcher;
    /// The address of an instruction.
    Pc => code: Instruction;
}

impl Pc {
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// Names one effect within its session. Counts up from 1, and is never reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EffectId(pub u32);

/// Where something was written. `file` indexes [`Flow::files`]; lines and columns count from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: u16,
    pub line: u32,
    pub column: u32,
}
