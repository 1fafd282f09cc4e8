//! Movement, objects and doors.
