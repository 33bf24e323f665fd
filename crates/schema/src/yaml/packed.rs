//! A tree as one block of bytes, which takes a fraction of its memory and is read much faster than YAML.

use super::Node;

#[derive(Debug)]
pub struct PackedNode(Box<[u8]>);

impl PackedNode {
    pub fn new(node: &Node) -> Self {
        let bytes = postcard::to_allocvec(node).expect("writing to memory cannot fail");
        Self(bytes.into())
    }

    pub fn unpack(&self) -> Node<'_> {
        postcard::from_bytes(&self.0).expect("`new` wrote these bytes")
    }
}
