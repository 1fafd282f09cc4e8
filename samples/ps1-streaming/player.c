/* Plays a 320x240 movie with XA sound from sector 100 of whatever disc is in the drive, as a game
 * does: sectors keep arriving by DMA while the MDEC decodes the frame before into 24-bit strips.
 *
 * A video sector has a 32-byte header (halfwords 2 and 3: its place in the frame and the frame's
 * sector count; word 2: the frame's number from 1; word 3: the frame's bytes) and 2016 bytes of
 * MDEC codes. Frame 0 ends the movie. The sound is file 1, channel 1. */

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;

#define IO(type, offset) (*(volatile type *)(0xBF801000 + (offset)))
#define IRQ_STATUS IO(u32, 0x070)
#define IRQ_MASK IO(u32, 0x074)
#define DMA(channel, word) IO(u32, 0x080 + 16 * (channel) + 4 * (word))
#define DMA_ENABLES IO(u32, 0x0F0)
#define CD(port) IO(u8, 0x800 + (port))
#define GP0 IO(u32, 0x810)
#define GP1 IO(u32, 0x814)
#define MDEC_COMMAND IO(u32, 0x820)
#define MDEC_CONTROL IO(u32, 0x824)
#define SPU(offset) IO(u16, 0xC00 + (offset))

enum { MDEC_IN, MDEC_OUT, GPU, CDROM, SOUND };
enum { TO_RAM = 0x01000200, FROM_RAM = 0x01000201, AT_ONCE = 0x11000000, BUSY = 0x01000000 };
enum { DATA_READY = 1, COMPLETE, ACKNOWLEDGE };
enum { SETLOC = 0x02, PAUSE = 0x09, INIT, DEMUTE = 0x0C, SETFILTER, SETMODE, READ_S = 0x1B };
enum { CD_IRQ = 4, CHUNK_WORDS = 504, MOST_CHUNKS = 8, STRIP_WORDS = 16 * 240 * 3 / 4 };

/* At 80010000h, for the test to read. */
__attribute__((section(".report"))) volatile struct {
    u32 finished;
    u32 video_sectors;
    u32 other_sectors;
    u32 frames_shown;
    /* From the middle of the SPU's left and right CD capture buffers, as the movie ends. */
    int sound[2];
} report;

static u32 frames[2][MOST_CHUNKS * CHUNK_WORDS];
static u32 strip[STRIP_WORDS];
static u32 frame_bytes, newest_frame, at_end;

static void start_dma(int channel, const void *address, u32 blocks, u32 control) {
    DMA(channel, 0) = (u32)address & 0xFFFFFF;
    DMA(channel, 1) = blocks;
    __asm__ volatile("" ::: "memory");
    DMA(channel, 2) = control;
}

static u32 blocks_of_32(u32 words) {
    return words / 32 << 16 | 32;
}

static void finish_dma(int channel) {
    while (DMA(channel, 2) & BUSY) {}
    __asm__ volatile("" ::: "memory");
}

static void read_words(void *to, u32 count) {
    start_dma(CDROM, to, 0x10000 | count, AT_ONCE);
    finish_dma(CDROM);
}

static void take_sector(void) {
    u32 header[8];
    CD(0) = 0;
    CD(3) = 0;
    CD(3) = 0x80;
    while (!(CD(0) & 0x40)) {}
    read_words(header, 8);
    u32 chunk = header[1] & 0xFFFF, chunks = header[1] >> 16, frame = header[2];
    if (header[0] != 0x80010160 || chunk >= MOST_CHUNKS) {
        report.other_sectors += !at_end;
    } else if (frame == 0) {
        at_end = 1;
    } else {
        report.video_sectors++;
        read_words(&frames[frame & 1][chunk * CHUNK_WORDS], CHUNK_WORDS);
        if (chunk + 1 == chunks) {
            newest_frame = frame;
            frame_bytes = header[3];
        }
    }
}

/* Serves the drive's interrupt if there is one, and returns its number. */
static int serve_drive(void) {
    if (!(IRQ_STATUS & CD_IRQ)) return 0;
    IRQ_STATUS = ~CD_IRQ;
    CD(0) = 1;
    int kind = CD(3) & 7;
    while (CD(0) & 0x20) (void)CD(1);
    CD(3) = 0x1F;
    if (kind == DATA_READY) take_sector();
    return kind;
}

static void command(u8 code, int count, const char *parameters) {
    CD(0) = 0;
    while (count--) CD(2) = *parameters++;
    CD(1) = code;
    while (serve_drive() != ACKNOWLEDGE) {}
    if (code == INIT || code == PAUSE)
        while (serve_drive() != COMPLETE) {}
}

static void set_up_decoder(void) {
    /* cos(n * pi / 16), with 15 fraction bits; frequency 0 uses the fifth. */
    static const u16 cosines[] = {0, 0x7D8A, 0x7641, 0x6A6D, 0x5A82, 0x471C, 0x30FB, 0x18F8};
    static u16 table[64] __attribute__((aligned(4)));
    MDEC_CONTROL = 0x80000000;
    MDEC_CONTROL = 0x60000000;
    for (int at = 0; at < 64; at++) table[at] = 0x0808;
    MDEC_COMMAND = 0x40000001;
    start_dma(MDEC_IN, table, blocks_of_32(32), FROM_RAM);
    finish_dma(MDEC_IN);
    for (int at = 0; at < 64; at++) {
        int angle = at < 8 ? 4 : (2 * (at & 7) + 1) * (at >> 3) & 31;
        if (angle > 16) angle = 32 - angle;
        table[at] = angle < 8 ? cosines[angle] : ~cosines[16 - angle];
    }
    MDEC_COMMAND = 0x60000000;
    start_dma(MDEC_IN, table, blocks_of_32(32), FROM_RAM);
    finish_dma(MDEC_IN);
}

static void show(u32 frame) {
    u32 top = (frame & 1) * 256, words = frame_bytes / 4;
    MDEC_COMMAND = 0x30000000 | words;
    start_dma(MDEC_IN, frames[frame & 1], blocks_of_32(words), FROM_RAM);
    for (int column = 0; column < 20; column++) {
        start_dma(MDEC_OUT, strip, blocks_of_32(STRIP_WORDS), TO_RAM);
        while (DMA(MDEC_OUT, 2) & BUSY) serve_drive();
        GP0 = 0xA0000000;
        GP0 = top << 16 | column * 24;
        GP0 = 240 << 16 | 24;
        start_dma(GPU, strip, STRIP_WORDS / 16 << 16 | 16, FROM_RAM);
        while (DMA(GPU, 2) & BUSY) serve_drive();
    }
    GP1 = 0x05000000 | top << 10;
    report.frames_shown++;
}

static void record_sound(void) {
    static short captured[1024] __attribute__((aligned(4)));
    SPU(0x1A6) = 0;
    SPU(0x1AA) = 0xC031;
    start_dma(SOUND, captured, 32 << 16 | 16, TO_RAM);
    finish_dma(SOUND);
    report.sound[0] = captured[256];
    report.sound[1] = captured[768];
}

int main(void) {
    static const u32 display[] = {0, 0x04000002, 0x06C60260, 0x07040010, 0x08000011, 0x03000000};
    IRQ_MASK = 0;
    DMA_ENABLES = 0x000BBBBB;
    for (u32 at = 0; at < sizeof display / 4; at++) GP1 = display[at];
    SPU(0x1AC) = 4;
    SPU(0x1B0) = SPU(0x1B2) = 0x7FFF;
    SPU(0x1AA) = 0xC001;
    set_up_decoder();

    CD(0) = 1;
    CD(3) = CD(2) = 0x1F;
    IRQ_STATUS = ~CD_IRQ;
    command(INIT, 0, 0);
    command(DEMUTE, 0, 0);
    command(SETMODE, 1, "\xC8");
    command(SETFILTER, 2, "\x01\x01");
    command(SETLOC, 3, "\x00\x03\x25");
    command(READ_S, 0, 0);
    newest_frame = at_end = 0;
    for (u32 shown = 0; !at_end || shown != newest_frame; serve_drive())
        if (shown != newest_frame) show(shown = newest_frame);
    record_sound();
    command(PAUSE, 0, 0);
    report.finished = 1;
    for (;;) {}
}
