/* What a build can get wrong besides the memory that its functions write. -DWRONG=N makes the Nth mistake. */

#define OFF(n) (WRONG == n)

#ifdef __m68k__
#define VOLUME (*(volatile unsigned char *)0xC00011)
#define DMA_SOURCE(at) (*(volatile unsigned short *)0xC00004 = 0x9500 | ((unsigned)(at) >> 1 & 0xFF))
__asm__(".section .vectors, \"a\"\n.long 0xfffe00, _start\n.org 0x100\n.ascii \"SEGA MEGA DRIVE \"\n.org 0x200\n.text");
#else
#define VOLUME (*(volatile unsigned short *)0x1F801D80)
#define DMA_SOURCE(at) (*(volatile unsigned *)0x1F8010A0 = (unsigned)(at) & 0xFFFFFF)
#endif

#define KEPT __attribute__((noipa))

const short prices[4] = { 10, 45 + OFF(2), 120, 300 };
int spent;
char picture[16 << OFF(5)], list[16 << OFF(5)];

KEPT void beep(int level) { VOLUME = 0x90 + level + OFF(1); }
KEPT void buy(int item) { spent += prices[item & 3]; }
KEPT void send(void) { DMA_SOURCE(list); DMA_SOURCE(picture); }

KEPT void save(int tick)
{
    while (OFF(4) && tick == 3)
        *(volatile int *)1 = 0;
}

KEPT int step(int tick)
{
    beep(tick);
    buy(tick);
    send();
    save(tick);
    return tick + OFF(3);
}

void _start(void) { for (;;); }
