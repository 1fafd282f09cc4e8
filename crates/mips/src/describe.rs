//! Disassembly, and what each instruction reads and writes.
