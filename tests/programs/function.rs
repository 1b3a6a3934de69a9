//! Tests of function.
