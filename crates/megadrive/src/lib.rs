//! The Mega Drive.
