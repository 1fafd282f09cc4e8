/* The Corner Shop, a small PlayStation 2 program written for sameframe: a menu that runs as a thread.
 * It is made to need all of a function harness. VERSION 2 adds members to its struct and code to its
 * menu. With MISTAKE, one function is wrong. */

typedef unsigned char u8;
typedef unsigned int u32;

typedef struct Menu {
    int frame;
#if VERSION == 2
    int theme;
#endif
    short cursor, items;
#if VERSION == 2
    u32 colours[2];
#endif
    float alpha;
    const char *title;
} Menu;

typedef struct { const char *name; int price; } Item;

const Item stock[4] = { { "Herb", 10 }, { "Rope", 45 }, { "Lamp", 120 }, { "Key", 300 } };
Menu *menu;
u8 bag[4];
int gold = 1000;
u8 *heapTop;

/* What a harness stubs or starts must stay a function. */
#define SYSTEM __attribute__((noipa))

/* Start-up makes the heap. */

void startUp(void)
{
    heapTop = (u8 *)0x200000;
}

SYSTEM void *allocate(u32 bytes)
{
    if (!heapTop)
        return 0;
    heapTop += (bytes + 15) & ~15u;
    return heapTop - ((bytes + 15) & ~15u);
}

/* These need hardware that sameframe does not model, so a harness stubs them. */

#define DEVICE (*(volatile u32 *)0x12001000)

SYSTEM void breath(void) { while (!(DEVICE & 8)); }
SYSTEM int readPad(u32 *pressed) { return (*pressed = DEVICE) != 0xffff; }
SYSTEM void drawText(const char *text, float alpha) { DEVICE |= *text + (alpha > 0); }
SYSTEM void sendPacket(const u8 *bytes, int length) { DEVICE |= bytes[length - 1]; }

/* The shop. */

float easeIn(float alpha)
{
    return alpha + (1 - alpha) * 0.5f;
}

const char *itemName(int item)
{
    return stock[item & 3].name;
}

/* Writes "Herb x3", and gives its length. */
int formatCount(char *out, const char *name, int count)
{
    int length = 0;
    for (; *name; name++)
        out[length++] = *name;
    out[length++] = ' ';
    out[length++] = 'x';
    out[length++] = '0' + (count < 9 ? count : 9);
    out[length] = 0;
    return length;
}

u8 checksum(const u8 *bytes, int length)
{
    u8 sum = 0;
    while (length--)
        sum = sum * 3 + *bytes++;
    return sum;
}

int discount(int owned)
{
#ifdef MISTAKE
    return owned > 2 ? 25 : 0;
#else
    return owned >= 2 ? 25 : 0;
#endif
}

int price(int item, int owned)
{
    return stock[item].price * (100 - discount(owned)) / 100;
}

/* Both give the gold that is left, or -1. */
int buy(int item)
{
    int cost = price(item, bag[item]);
    if (cost > gold || bag[item] == 9)
        return -1;
    bag[item]++;
    return gold -= cost;
}

int sell(int item)
{
    if (!bag[item])
        return -1;
    bag[item]--;
    return gold += stock[item].price / 2;
}

/* The menu. */

enum { DOWN = 1, BUY = 2 };

/* Labels in the symbol table, as a porter would add them. They make no code. */
#define LABEL(name) __asm__ volatile(#name ":" ::: "memory")

void updateMenu(Menu *own, u32 pressed)
{
    own->frame++;
    own->alpha = easeIn(own->alpha);
    if (pressed & DOWN)
        own->cursor = (own->cursor + 1) % own->items;
    if (pressed & BUY)
        buy(own->cursor);
}

void drawMenu(const Menu *own)
{
    char line[16];
    drawText(own->title, 1);
    formatCount(line, itemName(own->cursor), bag[own->cursor]);
    LABEL(listBegin);
    drawText(line, own->alpha);
#if VERSION == 2
    if (!own->theme)
        drawText(itemName(own->cursor + 1), own->alpha * 0.25f);
#endif
    LABEL(listEnd);
    u8 packet[3] = { own->frame, own->cursor };
    packet[2] = checksum(packet, 2);
    sendPacket(packet, 3);
}

SYSTEM void menuThread(const char *title)
{
    menu = allocate(sizeof *menu);
    menu->frame = menu->cursor = 0;
    menu->items = 4;
    menu->alpha = 0;
    menu->title = title;
    for (;;) {
        u32 pressed;
        updateMenu(menu, readPad(&pressed) ? pressed : 0);
        drawMenu(menu);
        breath();
    }
}

/* It never ends for a negative depth. */
SYSTEM int descend(int depth)
{
    volatile int room[64];
    room[0] = depth;
    return depth ? descend(depth - 1) + room[0] : 0;
}

SYSTEM int main(void)
{
    menuThread("Shop");
    return 0;
}

__asm__(".pushsection .text.start, \"ax\"\n"
        ".globl _start\n"
        ".type _start, @function\n"
        "_start:\n"
        "    li $sp, 0x01fff000\n"
        "    jal startUp\n"
        "    jal main\n"
        "1:  b 1b\n"
        ".size _start, . - _start\n"
        ".popsection");
