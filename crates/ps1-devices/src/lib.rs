//! The PlayStation's GPU, SPU, MDEC and CD-ROM drive.
