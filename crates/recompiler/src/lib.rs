//! A MIPS to x86-64 recompiler.
