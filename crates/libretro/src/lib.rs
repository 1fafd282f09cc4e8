//! A libretro core in a child process.
