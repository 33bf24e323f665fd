//! The list that every check adds to.

use crate::schema::crd::Defect;

#[derive(Default)]
pub struct Defects(pub Vec<Defect>);

impl Defects {
    pub fn defect(&mut self, line: u32, message: impl Into<String>) {
        self.0.push(Defect::new(line, message));
    }

    pub fn demand(&mut self, holds: bool, line: u32, message: impl FnOnce() -> String) {
        if !holds {
            self.defect(line, message());
        }
    }
}
