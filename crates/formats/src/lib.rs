//! Readers of games, discs, symbols, movies and traces.
