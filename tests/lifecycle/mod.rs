//! Charts from source to cluster: what is found in them, what Helm will do, and whether the script works.

mod charts;
mod cluster;
mod input;
mod limits;
mod outcomes;
mod release;
mod rendering;
mod round_trip;
mod sources;
