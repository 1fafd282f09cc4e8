/* Boots from the disc, loads two overlays to one address, runs a child, and hands over to a sequel. */
#include "kernel.h"

BIOS(0xA0, 0x42, Load);
BIOS(0xA0, 0x43, Exec);
BIOS(0xA0, 0x51, LoadExec);
BIOS(0xA0, 0x9D, GetConf);

#define OVERLAY ((int (*)(int))0x80080000)
#define CD(port) PORT8(0x800 + (port))

static void await_response(int kind) {
    for (int found = 0; found != kind;) {
        CD(0) = 1;
        found = CD(3) & 7;
        if (found) CD(3) = 0x1F;
    }
}

static void command(u8 code, const u8 *parameters, int count) {
    CD(0) = 0;
    for (int index = 0; index < count; index++) CD(2) = parameters[index];
    CD(1) = code;
    await_response(3);
}

static u8 bcd(u32 value) { return value / 10 * 16 + value % 10; }

/* Without the BIOS, as libcd does it. */
static void read_sector_by_dma(u32 sector) {
    u32 frames = sector + 150;
    u8 mode = 0x80, position[3] = {0, bcd(frames / 75), bcd(frames % 75)};
    EnterCriticalSection();
    command(0x0E, &mode, 1);
    command(0x02, position, 3);
    command(0x06, 0, 0);
    await_response(1);
    CD(0) = 0;
    CD(3) = 0x80;
    DPCR |= 0x8000;
    PORT32(0xB0) = (u32)OVERLAY;
    PORT32(0xB4) = 512;
    PORT32(0xB8) = 0x11000000;
    while (PORT32(0xB8) & 1 << 24) {}
    command(0x09, 0, 0);
    await_response(2);
    I_STAT = ~0xC;
    ExitCriticalSection();
}

static void run_overlay(const char *name) {
    FlushCache();
    print("%s of 7 is %d\n", name, OVERLAY(7));
}

void main(void) {
    u32 events, threads, stack, header[15];
    struct entry entry;
    ExitCriticalSection();
    GetConf(&events, &threads, &stack);
    print("%d events, %d threads, stack %x\n", events, threads, stack);

    int file = open("cdrom:\\MISSING.BIN;1", 1);
    print("missing %d, errno %d\n", file, get_errno());
    file = open("cdrom:\\DOUBLE.BIN;1", 1);
    print("read %d bytes\n", read(file, OVERLAY, 2048));
    close(file);
    run_overlay("double");

    firstfile("cdrom:\\SQ*", &entry);
    print("found %s\n", entry.name);
    print("loaded %d\n", Load("cdrom:\\CHILD.EXE;1", header));
    print("child came back with %d\n", Exec(header, 3, 4));
    read_sector_by_dma(entry.sector);
    run_overlay("square");
    LoadExec("cdrom:\\SEQUEL.EXE;1", 0x801E0000, 0x800);
}
