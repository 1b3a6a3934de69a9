//! A deterministic simulation of faults.
