//! Indices into lists, each with a type of its own, so that none can be used in another's list.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::{Object, Section};

macro_rules! id {
    ($(#[$doc:meta])* $id:ident $(for $item:ty)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $id(u32);

        impl $id {
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }

            /// Every id in order, to zip with the list.
            pub fn all() -> impl Iterator<Item = Self> + Clone {
                (0..).map(Self)
            }
        }

        $(impl Index<$id> for Vec<$item> {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.as_slice()[id.index()]
            }
        }

        impl IndexMut<$id> for Vec<$item> {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.as_mut_slice()[id.index()]
            }
        })?
    };
}

id!(
    /// One compiled file of an image.
    UnitId
);
id!(
    /// An entry of [`super::Layout::sections`].
    SectionId for Section
);
id!(
    /// An entry of [`super::Observation::objects`].
    ObjectId for Object
);
