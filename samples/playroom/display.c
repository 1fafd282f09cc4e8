/* Two 320 by 240 buffers, filled from an ordering table by DMA (psx-spx, "Graphics Processing Unit"). */
#include "game.h"

#define I_STAT (*(volatile unsigned *)0x1F801070)
#define GPU_DMA_ADDRESS (*(volatile unsigned *)0x1F8010A0)
#define GPU_DMA_CONTROL (*(volatile unsigned *)0x1F8010A8)
#define DMA_ENABLE (*(volatile unsigned *)0x1F8010F0)
#define GP0 (*(volatile unsigned *)0x1F801810)
#define GP1 (*(volatile unsigned *)0x1F801814)

enum { VBLANK = 1, DMA_BUSY = 1 << 24, READY_FOR_COMMAND = 1 << 26, END_OF_LIST = 0xFFFFFF };
enum { MOST_QUADS = 1200, SKY = 0x583828 };

static unsigned slots[DEPTH_SLOTS];
static unsigned quads[MOST_QUADS][6];
static int quad_count, back_buffer;

INLINE unsigned link_to(const void *packet)
{
    return (unsigned)packet & 0xFFFFFF;
}

void open_display(void)
{
    GP1 = 0x00000000; /* Reset. */
    GP1 = 0x08000001; /* 320 by 240, NTSC. */
    GP1 = 0x06C60260;
    GP1 = 0x07040010;
    GP1 = 0x04000002; /* DMA to the GPU. */
    GP1 = 0x03000000; /* Display on. */
    DMA_ENABLE |= 0x800;
}

/* Higher slots are drawn first. */
void queue_quad(int slot, int colour, const int corners[4])
{
    if (quad_count == MOST_QUADS)
        return;
    unsigned *quad = quads[quad_count++];
    quad[0] = 5 << 24 | slots[slot];
    quad[1] = 0x28 << 24 | (colour & 0xFFFFFF);
    for (int i = 0; i < 4; i++)
        quad[2 + i] = corners[i];
    slots[slot] = link_to(quad);
}

static void send(unsigned word)
{
    while (!(GP1 & READY_FOR_COMMAND)) {}
    GP0 = word;
}

static void wait_for_vblank(void)
{
    while (!(I_STAT & VBLANK)) {}
    I_STAT = ~VBLANK;
}

/* Draws, and lets two VSyncs pass. Nothing in the game depends on it, so a long test can stub it. */
__attribute__((noipa)) void present_frame(void)
{
    int top = 256 * back_buffer;
    quad_count = 0;
    for (int i = 0; i < DEPTH_SLOTS; i++)
        slots[i] = i ? link_to(&slots[i - 1]) : END_OF_LIST;
    draw_scene();
    wait_for_vblank();

    send(0xE3 << 24 | top << 10);
    send(0xE4 << 24 | (top + 239) << 10 | 319);
    send(0xE5 << 24 | top << 11);
    send(0x02 << 24 | SKY);
    GP0 = top << 16;
    GP0 = 240 << 16 | 320;
    __asm__ volatile("" : : : "memory");
    GPU_DMA_ADDRESS = link_to(&slots[DEPTH_SLOTS - 1]);
    GPU_DMA_CONTROL = DMA_BUSY | 0x401;
    while (GPU_DMA_CONTROL & DMA_BUSY) {}
    wait_for_vblank();
    GP1 = 0x05 << 24 | top << 10;
    back_buffer = !back_buffer;
}
