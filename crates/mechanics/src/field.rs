//! Screen noise, camera shake, lessons and item boxes.
