//! CPU conformance cases.
