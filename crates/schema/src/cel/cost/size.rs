//! The sizes of values, and the paths by which the server finds them in the schema.

use crate::cel::check::shape::{Bounds, Shape};

/// The least and the most bytes, items or entries of a value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Size {
    pub least: u64,
    pub most: u64,
}

impl Size {
    pub const UNKNOWN: Self = Self::up_to(u64::MAX);

    pub const fn up_to(most: u64) -> Self {
        Self { least: 0, most }
    }

    pub const fn exactly(size: u64) -> Self {
        Self {
            least: size,
            most: size,
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            least: self.least.saturating_add(other.least),
            most: self.most.saturating_add(other.most),
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
        }
    }
}

/// The sizes of what is in a list or map that the expression builds.
#[derive(Debug, Clone, Copy)]
pub struct MemberSizes {
    pub is_list: bool,
    pub keys: Size,
    pub values: Size,
}

impl MemberSizes {
    pub fn of_either(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        let first = first?;
        let second = second?;
        Some(Self {
            is_list: first.is_list,
            keys: first.keys.or(second.keys),
            values: first.values.or(second.values),
        })
    }
}

#[derive(Debug, Clone, Copy)]
pub enum SizeStep<'t> {
    Field(&'t str),
    /// An item of a list, or a value of a map.
    Element,
    Key,
    Index,
}

/// The steps from a variable to a value, in the arrays of a `SizePaths`. The default is no path.
#[derive(Debug, Clone, Copy, Default)]
pub struct SizePath {
    array: usize,
    length: usize,
}

/// The paths of one expression, kept as the server keeps them, since its mistakes decide what it refuses.
///
/// There a path is a Go slice, whose array doubles when it is full. A step that is added to a path with room to
/// spare overwrites the step that another path added before. And the first step is skipped, as it is taken to be
/// `self`, so the first field or item of a value with no path gets the size of `self`.
#[derive(Default)]
pub struct SizePaths<'t> {
    arrays: Vec<Vec<SizeStep<'t>>>,
}

impl<'t> SizePaths<'t> {
    pub fn extend(&mut self, path: SizePath, step: SizeStep<'t>) -> SizePath {
        let length = path.length + 1;
        if path.length > 0 && !path.length.is_power_of_two() {
            self.arrays[path.array][path.length] = step;
            return SizePath { length, ..path };
        }
        let mut array = self.steps(path).to_vec();
        array.resize(length.next_power_of_two(), step);
        self.arrays.push(array);
        SizePath {
            array: self.arrays.len() - 1,
            length,
        }
    }

    fn steps(&self, path: SizePath) -> &[SizeStep<'t>] {
        self.arrays
            .get(path.array)
            .map_or(&[], |array| &array[..path.length])
    }

    pub fn size<'a>(&self, path: SizePath, this: Shape<'a>, bounds: &Bounds<'a>) -> Option<Size> {
        size_at(self.steps(path), this, bounds)
    }

    /// The size of an item of the list at `path`.
    pub fn item_size<'a>(
        &self,
        path: SizePath,
        this: Shape<'a>,
        bounds: &Bounds<'a>,
    ) -> Option<Size> {
        if path.length == 0 {
            return None;
        }
        size_at(
            &[self.steps(path), &[SizeStep::Element]].concat(),
            this,
            bounds,
        )
    }
}

fn size_at<'a>(steps: &[SizeStep], this: Shape<'a>, bounds: &Bounds<'a>) -> Option<Size> {
    let mut shape = this;
    let mut steps = steps.get(1..)?.iter();
    while let Some(step) = steps.next() {
        shape = match step {
            SizeStep::Field(name) => shape.field(name)?,
            SizeStep::Element => shape.element()?,
            // The server gives the keys of a map no length.
            SizeStep::Key if shape.is_map() && steps.len() == 0 => return Some(Size::up_to(0)),
            SizeStep::Key | SizeStep::Index => return None,
        };
    }
    Some(Size::up_to(shape.largest_size(bounds)))
}
