/* The GTE's registers and commands (psx-spx). The nops cover its load and store delays. */
#pragma once

enum { VXY0, VZ0, VXY1, VZ1, VXY2, VZ2, RGBC, OTZ, IR0, IR1, IR2, IR3, SXY0, SXY1, SXY2 };
enum { RGB2 = 22, MAC0 = 24, MAC1, MAC2, MAC3, LZCS = 30, LZCR };
enum { ROTATION = 0, TRX = 5, LIGHT = 8, RBK = 13, LIGHT_COLOUR = 16, OFX = 24, OFY, H, ZSF4 = 30, FLAG };
enum { RTPS = 0x01, NCLIP = 0x06, OP = 0x0C, MVMVA = 0x12, NCCS = 0x1B, SQR = 0x28, AVSZ4 = 0x2E };
enum { RTPT = 0x30, GPF = 0x3D };
enum { LM = 1 << 10, NO_TRANSLATION = 3 << 13, FROM_IR = 3 << 15, SF = 1 << 19 };

#define gte_set(reg, value) __asm__ volatile("mtc2 %z0, $%1" : : "rJ"(value), "i"(reg))
#define gte_control(reg, value) __asm__ volatile("ctc2 %z0, $%1" : : "rJ"(value), "i"(reg))
#define gte_run(command) __asm__ volatile("nop; nop; cop2 %0" : : "i"(command))
#define gte_settle() __asm__ volatile("nop; nop")

#define gte_read(instruction, reg)                                      \
    ({                                                                  \
        int value;                                                      \
        __asm__ volatile(instruction " %0, $%1; nop" : "=r"(value) : "i"(reg)); \
        value;                                                          \
    })
#define gte_get(reg) gte_read("mfc2", reg)
#define gte_flags() gte_read("cfc2", FLAG)

#define gte_load_matrix(first, matrix)              \
    do {                                            \
        gte_control(first + 0, (matrix)->words[0]); \
        gte_control(first + 1, (matrix)->words[1]); \
        gte_control(first + 2, (matrix)->words[2]); \
        gte_control(first + 3, (matrix)->words[3]); \
        gte_control(first + 4, (matrix)->words[4]); \
    } while (0)
