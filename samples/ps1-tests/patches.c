/* Changes the kernel in the ways that psx-spx lists under "BIOS Patches", and goes on using it. */
#include "kernel.h"

BIOS(0xA0, 0x9D, GetConf);
BIOS(0xB0, 0x12, InitPAD);
BIOS(0xB0, 0x13, StartPAD);
BIOS(0xB0, 0x47, AddDrv);
BIOS(0xB0, 0x56, GetC0Table);
BIOS(0xB0, 0x57, GetB0Table);

static volatile u8 pads[2][34];
static volatile u32 exceptions;

/* A slot of the exception handler may use only the registers that are already saved. */
void count_exception(void);
__asm__(".text\n.set push\n.set noreorder\ncount_exception:\n"
        "lui $2, %hi(exceptions)\nlw $3, %lo(exceptions)($2)\nnop\naddiu $3, 1\n"
        "jr $31\nsw $3, %lo(exceptions)($2)\n.set pop");

static void patch_exception_handler(void) {
    static const u32 expected[6] = {0xAF410004, 0xAF420008, 0xAF43000C, 0xAF5F007C, 0x40037000, 0};
    static const u32 replacement[6] = {0xAF410004, 0xAF420008, 0x40026800, 0xAF43000C, 0x40037000, 0xAF5F007C};
    u32 *handler = ((u32 **)GetC0Table())[6];
    int same = 0;
    for (int index = 0; index < 4; index++) same += handler[10 + index] == expected[index];
    for (int index = 0; index < 6; index++) handler[10 + index] = replacement[index];
    print("handler at %x, %d stores as documented\n", handler, same);

    u32 *early = (u32 *)(handler[0x70 / 4] << 16 | (handler[0x74 / 4] & 0xFFFF));
    for (int index = 0; index < 5; index++) early[10 + index] = -1;

    handler[0x80 / 4] = 0x3C020000 | (u32)count_exception >> 16;
    handler[0x84 / 4] = 0x34420000 | ((u32)count_exception & 0xFFFF);
    handler[0x88 / 4] = 0x0040F809;
}

static void wait_for_blank(void) {
    for (u32 before = exceptions; exceptions == before;) {}
}

static void patch_pads(void) {
    u32 *base = ((u32 **)GetB0Table())[0x5B];
    for (int index = 0; index < 11; index++) base[0x594 / 4 + index] = 0;
    for (int index = 0; index < 5; index++) base[0x9C8 / 4 + index] = -1;
    base[0x1988 / 4] = 0;
    FlushCache();
    InitPAD(pads[0], 34, pads[1], 34);
    StartPAD();
    ExitCriticalSection();

    ((void (*)(void))&base[0x894 / 4])();
    pads[0][1] = 0;
    wait_for_blank();
    print("pads off: %02x\n", pads[0][1]);
    ((void (*)(void))&base[0x884 / 4])();
    wait_for_blank();
    print("pads on: %02x %02x %02x%02x\n", pads[0][0], pads[0][1], pads[0][3], pads[0][2]);
}

static void patch_configuration(void) {
    const short *code = ((const short **)0x80000200)[0x9D];
    u32 *values = (u32 *)(((u32)code[0] << 16) + code[2] - 8), events, threads, stack;
    values[2] = 0x801F0000;
    GetConf(&events, &threads, &stack);
    print("%d events, %d threads, stack %x\n", events, threads, stack);
}

static int succeed(void) { return 0; }

static int open_echo(u32 *file, const char *path) {
    print("opened %s on port %x\n", path, file[1]);
    return 0;
}

static int read_echo(u32 *file, char *to, int length) {
    *to = '0' + file[10];
    return length;
}

static void add_device(void) {
    static const void *const device[20] = {
        "echo", (void *)0x14, (void *)1, "ECHO", succeed, open_echo, succeed, succeed, succeed, read_echo,
    };
    char byte;
    AddDrv(device);
    int file = open("echo12:NAME", 1), length = read(file, &byte, 1);
    print("read %d: %c\n", length, byte);
}

void main(void) {
    EnterCriticalSection();
    patch_exception_handler();
    patch_pads();
    patch_configuration();
    add_device();
    finish();
}
