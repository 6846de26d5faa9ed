//! The English vocabulary. Phrases are in lower case and without apostrophes, as tokens are.

mod calendar;
mod carriers;
mod quantities;
mod talk;

pub use calendar::*;
pub use carriers::*;
pub use quantities::*;
pub use talk::*;
