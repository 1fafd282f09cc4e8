//! Drives the MDEC as a game's DMA does.

use sameframe_ps1_devices::Mdec;

/// A decoder with these 128 bytes of quantisers and of cosines.
pub fn with_tables(quantisers: &[u8], cosines: &[u8]) -> Mdec {
    let mut mdec = Mdec::new();
    mdec.write_command(0x4000_0001);
    mdec.write_command_bytes(quantisers);
    mdec.write_command(0x6000_0000);
    mdec.write_command_bytes(cosines);
    mdec
}

/// Everything that a decode command gives.
pub fn decode(mdec: &mut Mdec, command: u32, codes: &[u8]) -> Vec<u8> {
    mdec.write_command(command | (codes.len() / 4) as u32);
    mdec.write_command_bytes(codes);
    let mut output = Vec::new();
    while mdec.output_words() > 0 {
        let mut piece = [0; 32];
        mdec.read_dma(&mut piece);
        output.extend(piece);
    }
    output
}
