//! An original and a port in lockstep, and the reports.
