//! Reading one reply, and the built-in lines.

mod lines;
mod read;
