//! How a long command tells how far it has come.

/// Is told how many steps there are to take, and of each that is done.
pub trait Progress: Sync {
    fn add(&self, steps: usize);
    fn step(&self);
}

/// For a caller that does not want to know.
impl Progress for () {
    fn add(&self, _: usize) {}
    fn step(&self) {}
}
