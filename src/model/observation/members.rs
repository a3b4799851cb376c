//! The insides of structs and arrays, for subjects such as `cfg.buffer` and `table[2].name`.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::{Name, Object, Observation, Shape, Storage, Type};

/// A table of structs may have any number.
const MOST_POINTER_MEMBERS: usize = 64;

/// The types of the objects whose members a claim may name. Objects of one type share an entry.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Types(Vec<(Type, Inside)>);

/// An entry of [`Types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TypeId(u32);

/// What a value of some type is made of.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Inside {
    Nothing,
    /// A struct or a union.
    Fields(Vec<Field>),
    /// One dimension of an array. A flexible or variable-length one has no length.
    Elements {
        element: TypeId,
        length: Option<u64>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    /// `None` for an anonymous struct or union, whose fields count as those of the outer one.
    pub name: Option<Name>,
    /// `None` for a bit-field, which has no address.
    pub offset: Option<u64>,
    pub ty: TypeId,
}

/// A member or an element of an object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    /// In bytes from the start of the object.
    pub offset: u64,
    /// With the `const` and `volatile` of whatever it lies in.
    pub ty: Type,
}

/// Why a path leads to no [`Member`]. `of` is the part of the path that could be followed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MemberError {
    /// This build does not give the type or the offset. Any other error is a mistake in the path.
    NotRecorded {
        of: String,
    },
    NoSuchMember {
        of: String,
        name: String,
    },
    NotAnArray {
        of: String,
    },
    OutOfRange {
        of: String,
        index: u64,
        length: u64,
    },
    BitField {
        path: String,
    },
    Malformed {
        path: String,
    },
}

impl Types {
    /// An entry can refer only to earlier ones, so no walk through them runs in a circle.
    pub fn add(&mut self, ty: Type, inside: Inside) -> TypeId {
        self.0.push((ty, inside));
        TypeId(self.0.len() as u32 - 1)
    }

    /// Appends the entries of another table, and returns what turns its ids into this one's.
    pub fn append(&mut self, other: &Types) -> impl Fn(TypeId) -> TypeId + use<> {
        let start = self.0.len() as u32;
        let moved = move |id: TypeId| TypeId(id.0 + start);
        for (ty, mut inside) in other.0.iter().cloned() {
            match &mut inside {
                Inside::Nothing => {}
                Inside::Fields(fields) => fields.iter_mut().for_each(|field| field.ty = moved(field.ty)),
                Inside::Elements { element, .. } => *element = moved(*element),
            }
            self.0.push((ty, inside));
        }
        moved
    }

    pub fn get(&self, id: TypeId) -> &(Type, Inside) {
        &self.0[id.0 as usize]
    }

    /// The offset and the type of a field, which may lie in an anonymous struct or union.
    fn field(&self, record: TypeId, name: &str) -> Option<(Option<u64>, TypeId)> {
        let (_, Inside::Fields(fields)) = self.get(record) else { return None };
        fields.iter().find_map(|field| match &field.name {
            Some(own) => (own == name).then_some((field.offset, field.ty)),
            None => {
                let (offset, ty) = self.field(field.ty, name)?;
                Some((offset.zip(field.offset).map(|(inner, outer)| inner.saturating_add(outer)), ty))
            }
        })
    }

    fn add_pointer_members(&self, id: TypeId, path: &str, found: &mut Vec<Name>) {
        match self.get(id) {
            _ if found.len() == MOST_POINTER_MEMBERS => {}
            (Type { shape: Shape::Pointer | Shape::PointerArray, .. }, _) => found.push(path.into()),
            (_, Inside::Nothing) => {}
            (_, Inside::Fields(fields)) => {
                // The bytes of a union may be those of any of its members.
                let is_union = fields.len() > 1 && fields.iter().all(|field| field.offset.unwrap_or(0) == 0);
                for field in fields.iter().filter(|_| !is_union) {
                    let inner = field.name.as_ref().map_or(path.into(), |name| format!("{path}.{name}"));
                    self.add_pointer_members(field.ty, &inner, found);
                }
            }
            (_, Inside::Elements { element, length }) => {
                for index in 0..length.unwrap_or(0) {
                    let before = found.len();
                    self.add_pointer_members(*element, &format!("{path}[{index}]"), found);
                    if found.len() == before {
                        break;
                    }
                }
            }
        }
    }
}

impl Observation {
    /// The paths of the first pointers, and arrays of pointers, inside a struct or an array of structs.
    pub fn pointer_members(&self, object: &Object) -> Vec<Name> {
        let mut found = Vec::new();
        if let Some(id) = object.type_id.filter(|_| !object.holds_pointers()) {
            self.types.add_pointer_members(id, &object.name, &mut found);
        }
        found
    }

    /// Follows a path such as `table[2].name`, which starts with the object's own name.
    pub fn member(&self, object: &Object, path: &str) -> Result<Member, MemberError> {
        let step_at = |from: usize| path[from..].find(['.', '[']).map_or(path.len(), |length| from + length);
        let (mut at, mut id) = (step_at(0), object.type_id);
        let mut member = Member { offset: 0, ty: object.ty };
        while at < path.len() {
            let end = step_at(at + 1);
            let (of, step) = (path[..at].to_owned(), &path[at..end]);
            let Some(outer) = id else { return Err(MemberError::NotRecorded { of }) };
            let (offset, inner) = if let Some(name) = step.strip_prefix('.') {
                match self.types.field(outer, name) {
                    Some((Some(offset), inner)) => (offset, inner),
                    Some((None, _)) => return Err(MemberError::BitField { path: path[..end].into() }),
                    None => return Err(MemberError::NoSuchMember { of, name: name.into() }),
                }
            } else {
                let index = step[1..].strip_suffix(']').and_then(|index| index.trim().parse::<u64>().ok());
                let Some(index) = index else { return Err(MemberError::Malformed { path: path.into() }) };
                let (_, Inside::Elements { element, length }) = *self.types.get(outer) else {
                    return Err(MemberError::NotAnArray { of });
                };
                let Some(size) = self.types.get(element).0.size else { return Err(MemberError::NotRecorded { of }) };
                // A flexible array member ends with its object.
                let room = || object.storage.size?.saturating_sub(member.offset).checked_div(size);
                if let Some(length) = length.or_else(room).filter(|&length| index >= length) {
                    return Err(MemberError::OutOfRange { of, index, length });
                }
                (index.saturating_mul(size), element)
            };
            let mut ty = self.types.get(inner).0;
            ty.is_const |= member.ty.is_const;
            ty.is_volatile |= member.ty.is_volatile;
            member = Member { offset: member.offset.saturating_add(offset), ty };
            (at, id) = (end, Some(inner));
        }
        Ok(member)
    }
}

impl Member {
    /// The memory of this member of `object`.
    pub fn storage_in(&self, object: &Object) -> Storage {
        object.storage.part(self.offset, self.ty.size, object.ty.size)
    }
}

impl fmt::Display for MemberError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotRecorded { of } => write!(f, "the build does not record what `{of}` is made of"),
            Self::NoSuchMember { of, name } => write!(f, "`{of}` has no member `{name}`"),
            Self::NotAnArray { of } => write!(f, "`{of}` is not an array"),
            Self::OutOfRange { of, index, length } => {
                write!(f, "`{of}` has no element {index}: its length is {length}")
            }
            Self::BitField { path } => write!(f, "`{path}` is a bit-field, which has no address"),
            Self::Malformed { path } => write!(f, "`{path}` is no member or element"),
        }
    }
}
