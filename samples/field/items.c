/* Item boxes and the bag. */
#include "game.h"

enum { KEY_CATEGORY = 15, DANGER_LIST = 0x100 };

int boxesOpened;
struct { u8 category, id, count; } bag[40];
u8 keyItems[256];

/* Gives an entry of the ordinary list, or of the danger list with DANGER_LIST added. */
int openBox(int base, int floor, int trapped)
{
    int list = trapped || !(rand() & 7) ? DANGER_LIST : 0;
    int entry = base + floor + 1 + rand() % 5;
    if (boxesOpened < 10000)
        boxesOpened++;
    return list + (entry < 129 ? entry : 129);
}

int giveItem(int category, int id)
{
    u8 *held = category == KEY_CATEGORY ? &keyItems[id] : 0;
    playSound(74);
    for (int i = 0; i < 40 && !held; i++)
        if (bag[i].count && bag[i].category == category && bag[i].id == id)
            held = &bag[i].count;
    for (int i = 0; i < 40 && !held; i++) {
        if (!bag[i].count) {
            bag[i].category = category;
            bag[i].id = id;
            held = &bag[i].count;
        }
    }
    if (!held)
        return BAG_FULL;
    if (*held >= 99)
        return HAVE_99;
    ++*held;
    return ADDED;
}
