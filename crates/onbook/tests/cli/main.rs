//! End-to-end tests of the `onbook` executable.

mod commands;
mod crashes;
mod deploying;
mod docs;
mod errands;
mod errors;
mod examples;
mod faults;
mod people;
mod read;
mod sessions;
mod support;
mod versions;
