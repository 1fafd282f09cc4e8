//! Hooks, watches, calls, history and replay on any machine.
