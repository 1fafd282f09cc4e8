//! The Zilog Z80.
