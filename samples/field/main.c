/* Runs each noise level in a field and in town 4, opens boxes until the bag overflows, and prints
 * a sum of everything that a player would have seen. */
#include "game.h"

int volume = VOLUME;
const View restingView = { { 10, 20, 150 }, { 100, -140, 90 } };

static void report(const char *name, u32 value)
{
    print(name);
    printHex(value);
    print("\n");
}

static u32 watchLevel(int level)
{
    union { View view; u32 bits[6]; } shown;
    u32 sum = 0;
    interNoiz = level;
    for (int frame = 0; frame < 512; frame++) {
        town = frame < 256 ? NO_TOWN : 4;
        Disp();
        runCamera(1, &restingView, &shown.view);
        sum = sum * 31 + ghostAlpha + (noise.frames[0] ? noise.bands[7].top : 0);
        for (int i = 0; i < 6; i++)
            sum = sum * 31 + shown.bits[i];
    }
    return sum;
}

static u32 lootDungeon(void)
{
    u32 sum = 0;
    for (int box = 0; box < 1000; box++) {
        int loot = openBox(box < 800 ? 10 : box - 800, box % 3, box % 16 == 0);
        sum = sum * 31 + giveItem(loot >> 8 ? 15 : 1, loot & 0xff);
    }
    return sum;
}

int main(void)
{
    report("Static Fields, volume ", volume);
    initNoiz();
    for (int level = 1; level <= 5; level++)
        report("noise ", watchLevel(level));
    report("boxes ", lootDungeon());
    report("sounds ", soundsPlayed);
    if (hasLessons())
        report("lesson rows ", openLesson(84));
    return 0;
}
