//! Solvers. "Did not reach" is a result, never an error.

mod actuators;
pub mod dynamics;
mod fit;
pub mod leg_bounds;
pub mod leg_chain;
mod leg_sole;
mod leg_system;
pub mod leg_volume;
pub mod legs;
mod proximity;
pub mod qp;
mod sieve;
mod solver;
mod task;
mod tree;

pub use fit::Fit;
pub use proximity::{Berth, Braking};
pub use solver::Solver;
pub use task::{Line, Manner, Task, turning_axis};
pub use tree::{Dofs, MAX_DOFS, Site, Tree, Values, links_between};
