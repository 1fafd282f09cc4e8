/* Drives the serial port, DMA and a timer directly, as Sony's libpad and libgpu do. */
#include "kernel.h"

#define SIO_DATA PORT8(0x40)
#define SIO_STATUS PORT16(0x44)
#define SIO_CONTROL PORT16(0x4A)
#define DMA(channel, offset) PORT32(0x80 + 0x10 * (channel) + (offset))

static u8 sent[140], answers[140];

/* Sends bytes for as long as the device acknowledges them, and returns how many went. */
static int talk(int port) {
    SIO_CONTROL = 0x40;
    PORT16(0x48) = 0x0D;
    PORT16(0x4E) = 0x88;
    SIO_CONTROL = 0x1003 | port << 13;
    int count = 0, acknowledged;
    do {
        SIO_DATA = sent[count];
        while (!(SIO_STATUS & 2)) {}
        answers[count++] = SIO_DATA;
        for (int patience = 200; !(acknowledged = I_STAT & 0x80) && patience; patience--) {}
        I_STAT = ~0x80;
        SIO_CONTROL |= 0x10;
    } while (acknowledged && count < 140);
    SIO_CONTROL = 0;
    return count;
}

static void begin(u8 device, u8 command) {
    for (int index = 0; index < 140; index++) sent[index] = 0;
    sent[0] = device;
    sent[1] = command;
}

static void test_serial_port(void) {
    begin(0x01, 0x42);
    int count = talk(0);
    print("pad: %d bytes, %02x %02x %02x%02x\n", count, answers[1], answers[2], answers[4], answers[3]);

    begin(0x81, 'W');
    sent[5] = sent[134] = 70;
    for (int index = 0; index < 128; index++) sent[134] ^= sent[6 + index] = index * 3;
    count = talk(0);
    print("write: %d bytes, flag %x, %c\n", count, answers[1], answers[137]);
    sent[134]++;
    sent[6] = 99;
    talk(0);
    print("bad checksum: %c\n", answers[137]);

    begin(0x81, 'R');
    sent[5] = 70;
    count = talk(0);
    print("read: %d bytes, flag %x, %d to %d, %c\n", count, answers[1], answers[10], answers[137], answers[139]);
    print("empty slot: %d byte\n", talk(1));
}

static void transfer(int channel, const volatile void *address, u32 blocks, u32 control) {
    DMA(channel, 0) = (u32)address;
    DMA(channel, 4) = blocks;
    DMA(channel, 8) = control;
    while (DMA(channel, 8) & 1 << 24) {}
}

static void test_dma(void) {
    volatile u32 *table = (u32 *)0x80100000, *packet = table + 4, *pixels = table + 8;
    DPCR |= 0x08000800;
    DICR = 1 << 23 | 1 << 18;
    transfer(6, table + 3, 4, 0x11000002);
    print("table %x %x, flags %x\n", table[3], table[0], DICR >> 24);

    packet[0] = 3 << 24 | table[2];
    packet[1] = 0x020000F8;
    packet[2] = 0;
    packet[3] = 16 << 16 | 16;
    table[2] = (u32)packet & 0xFFFFFF;
    PORT32(0x814) = 0x04000002;
    transfer(2, table + 3, 0, 0x01000401);
    print("list ended at %x, flags %x, interrupt %d\n", DMA(2, 0), DICR >> 24, I_STAT >> 3 & 1);

    PORT32(0x810) = 0xC0000000;
    PORT32(0x810) = 0;
    PORT32(0x810) = 4 << 16 | 16;
    PORT32(0x814) = 0x04000003;
    transfer(2, pixels, 2 << 16 | 16, 0x01000200);
    print("pixels %08x, ended at %x\n", pixels[31], DMA(2, 0));
}

static void wait_for_blank(void) {
    I_STAT = ~1;
    while (!(I_STAT & 1)) {}
}

static void count_lines(void) {
    wait_for_blank();
    PORT16(0x114) = 0x100;
    wait_for_blank();
    print("%d lines\n", PORT16(0x110));
}

void main(void) {
    EnterCriticalSection();
    test_serial_port();
    test_dma();
    count_lines();
    finish();
}
