/* The screen noise. */
#include "game.h"

Noise noise;
int ghostAlpha;

static void chooseBands(void)
{
    for (int i = 0; i < 8; i++) {
        noise.bands[i].top = rand() % 50 + 48 * i;
        noise.bands[i].height = rand() % 11 + 2;
        rand();
    }
}

void initNoiz(void)
{
    for (int i = 0; i < 9; i++)
        chooseBands();
}

void SetNoiz(int bands, int ghost, int inversion)
{
    if (bands || ghost || inversion)
        playSound(94);
    if (bands > 0)
        chooseBands();
    if (ghost > 0)
        noise.fade = 6;
    if (bands >= 0)
        noise.frames[0] = bands;
    if (ghost >= 0)
        noise.frames[1] = ghost;
    if (inversion >= 0)
        noise.frames[2] = inversion;
}

void drawNoiz(void)
{
    if (noise.frames[1] > 0)
        ghostAlpha = 80;
    else
        ghostAlpha = noise.fade ? 80 * noise.fade-- / 6 : 0;
    for (int i = 0; i < 3; i++)
        if (noise.frames[i] > 0)
            noise.frames[i]--;
}
