/* The first pad, read straight from the serial port (psx-spx, "Controllers and Memory Cards"). */
#include "game.h"

#define JOY_DATA (*(volatile unsigned char *)0x1F801040)
#define JOY_STAT (*(volatile unsigned short *)0x1F801044)
#define JOY_MODE (*(volatile unsigned short *)0x1F801048)
#define JOY_CTRL (*(volatile unsigned short *)0x1F80104A)
#define JOY_BAUD (*(volatile unsigned short *)0x1F80104E)

enum { RECEIVED = 2, ACKNOWLEDGED = 0x200 };
enum { SELECT = 0x1003, CLEAR_ACKNOWLEDGE = 0x10 };
enum { DIGITAL = 0x41, ANALOG = 0x73, PATIENCE = 1000 };

static bool is_acknowledged(void)
{
    for (int i = 0; i < PATIENCE; i++)
        if (JOY_STAT & ACKNOWLEDGED)
            return true;
    return false;
}

/* Gives whether a pad that this game knows answered in full. */
static bool poll(unsigned char reply[9])
{
    int size = 5;
    JOY_MODE = 0x0D;
    JOY_BAUD = 0x88;
    JOY_CTRL = SELECT | CLEAR_ACKNOWLEDGE;
    /* A pad needs a moment after it is selected. */
    for (volatile int i = 0; i < 40; i++) {}
    for (int i = 0; i < size; i++) {
        JOY_DATA = i == 0 ? 0x01 : i == 1 ? 0x42 : 0;
        while (!(JOY_STAT & RECEIVED)) {}
        reply[i] = JOY_DATA;
        if (i == 1 && reply[i] == ANALOG)
            size = 9;
        if (i + 1 < size && !is_acknowledged())
            return false;
        while (JOY_STAT & ACKNOWLEDGED)
            JOY_CTRL = SELECT | CLEAR_ACKNOWLEDGE;
    }
    return reply[1] == DIGITAL || reply[1] == ANALOG;
}

/* The directional buttons outrank the stick. */
static int axis(int held, int less, int more, int stick)
{
    return held & (less | more) ? ONE * (!!(held & more) - !!(held & less)) : (stick - 128) * 32;
}

void read_pad(Input *next)
{
    unsigned char reply[9];
    bool answered = poll(reply), analog = answered && reply[1] == ANALOG;
    JOY_CTRL = 0;
    int held = answered ? ~(reply[3] | reply[4] << 8) & 0xFFFF : 0;
    next->pressed = held & ~next->held;
    next->held = held;
    next->stick = vec(axis(held, LEFT, RIGHT, analog ? reply[7] : 128), 0, -axis(held, UP, DOWN, analog ? reply[8] : 128));
}
