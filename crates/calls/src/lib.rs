//! Calling, capturing and checking one function at a time.
