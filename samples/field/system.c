/* Start-up, newlib's generator, and printing through the serial port. */
#include "game.h"

#define SERIAL_OUT (*(volatile u8 *)0x1000f180)

u64 randState = 1;
u32 soundsPlayed;

__asm__(".pushsection .text.start, \"ax\"\n"
        ".globl _start\n"
        ".type _start, @function\n"
        "_start:\n"
        "    li $sp, 0x01fff000\n"
        "    jal main\n"
        "    move $4, $2\n"
        "    li $3, 4\n" /* Exit */
        "    syscall\n"
        "1:  b 1b\n"
        ".size _start, . - _start\n"
        ".popsection");

int rand(void)
{
    /* By halves: the R5900 has no 64-bit multiply. */
    u32 low = (u32)randState, high = (u32)(randState >> 32);
    u64 cross = low * 0x5851f42du + high * 0x4c957f2du;
    randState = (u64)low * 0x4c957f2du + (cross << 32) + 1;
    return (int)(randState >> 32) & 0x7fffffff;
}

/* There is no sound chip here, so the sounds are only folded into a sum. */
void playSound(int id)
{
    soundsPlayed = soundsPlayed * 31 + id;
}

void print(const char *text)
{
    while (*text)
        SERIAL_OUT = *text++;
}

void printHex(u32 value)
{
    for (int shift = 28; shift >= 0; shift -= 4)
        SERIAL_OUT = "0123456789abcdef"[value >> shift & 15];
}
