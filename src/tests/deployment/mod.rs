//! Tests that stand in for AWS.
