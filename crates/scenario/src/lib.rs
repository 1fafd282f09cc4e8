//! Scenario files, and runs of an original by them.
