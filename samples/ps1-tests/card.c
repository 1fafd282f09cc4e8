/* Saves a game on a blank card, or loads the one that it finds; and the card's other services. */
#include "kernel.h"

BIOS(0xA0, 0x70, bu_init);
BIOS(0xA0, 0xAB, card_info);
BIOS(0xA0, 0xAC, card_load);
BIOS(0xB0, 0x41, format);
BIOS(0xB0, 0x44, rename);
BIOS(0xB0, 0x45, erase);
BIOS(0xB0, 0x4A, InitCARD);
BIOS(0xB0, 0x4B, StartCARD);
BIOS(0xB0, 0x4F, card_read);
BIOS(0xB0, 0x5D, card_wait);

enum { READ = 1, WRITE = 2, CREATE = 0x200, ASYNCHRONOUS = 0x8000, BLOCK = 1 << 16 };
#define SAVE "bu00:BASAME-00000SAVE"

static const char *const outcomes[] = {"done", "no card", "new card", "error"};
static int events[4];
static u32 data[64];

static const char *outcome(void) {
    for (int index = 0;; index = (index + 1) & 3)
        if (TestEvent(events[index])) return outcomes[index];
}

static void forget_outcomes(void) {
    for (int index = 0; index < 4; index++) TestEvent(events[index]);
}

static void list(void) {
    struct entry entry;
    for (int found = firstfile("bu00:*", &entry); found; found = nextfile(&entry))
        print("  %s, %d bytes, at sector %d\n", entry.name, entry.size, entry.sector);
}

/* The save takes blocks 1 and 3, and its data straddles the two. */
static void save(void) {
    close(open("bu00:HOLE", CREATE | BLOCK));
    close(open("bu00:OTHER", CREATE | BLOCK));
    print("erased %d\n", erase("bu00:HOLE"));
    int file = open("bu00:DRAFT", CREATE | WRITE | 2 * BLOCK);
    for (int index = 0; index < 64; index++) data[index] = 0xC0DE0000 + index;
    lseek(file, 0x2000 - 128, 0);
    print("wrote %d\n", write(file, data, 256));
    int written = write(file, data, 100);
    print("part of a sector %d, errno %x\n", written, get_errno());
    close(file);
    print("renamed %d\n", rename("bu00:DRAFT", SAVE));
    file = open(SAVE, CREATE | BLOCK);
    print("again %d, errno %x\n", file, get_errno());
    file = open("bu00:HUGE", CREATE | 13 * BLOCK);
    print("too large %d, errno %x\n", file, get_errno());
}

static void load(int file) {
    lseek(file, 0x2000 - 128, 0);
    forget_outcomes();
    print("read began with %d, ", read(file, data, 256));
    print("%s: ", outcome());
    print("%x to %x\n", data[0], data[63]);
    close(file);
    card_read(0, 3 * 64, data);
    print("status %d: ", card_wait(0));
    print("%x\n", data[0]);
}

void main(void) {
    static const u16 specs[] = {0x4, 0x100, 0x2000, 0x8000};
    EnterCriticalSection();
    for (int index = 0; index < 4; index++) events[index] = listen(0xF4000001, specs[index], 0);
    InitCARD(0);
    StartCARD();
    ExitCriticalSection();
    bu_init();
    for (int port = 0; port <= 0x10; port += 0x10) {
        forget_outcomes();
        card_info(port);
        print("port %02x: %s\n", port, outcome());
    }
    card_load(0);
    const char *directory = outcome();
    print("directory: %s\n", directory);
    if (directory == outcomes[2]) print("formatted %d\n", format("bu00:"));

    int file = open(SAVE, READ | ASYNCHRONOUS);
    if (file < 0) save();
    else load(file);
    list();
    finish();
}
