//! Tests that are skipped when their outside data is missing.
