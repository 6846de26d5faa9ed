//! Runs a small language model on the CPU.
