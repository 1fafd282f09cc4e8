/* A frame of the display. Volume 2 rewrites the interNoiz block, and makes it longer. */
#include "game.h"

u32 count;
int interNoiz, inEvent, ridingGrunty, drainFlash;
int town = NO_TOWN, menu = NO_MENU;

/* Labels in the symbol table, as a porter would add them. They make no code. */
#define LABEL(name) __asm__ volatile(#name ":" ::: "memory")

#define BURST()                                                                                    \
    do {                                                                                           \
        int bands = rand() % 10 + 10, ghost = rand() % 10 + 15;                                    \
        SetNoiz(bands, ghost, rand() % 10 + 4);                                                    \
    } while (0)

void Disp(void)
{
    /* This SetNoiz is not interNoiz's, so a harness must tell the two apart by address. */
    if (drainFlash) {
        drainFlash = 0;
        SetNoiz(-1, -1, 3);
    }

    LABEL(interNoizBegin);
    if (interNoiz == 2) {
        SetNoiz(12, 12, 12);
        interNoiz = 0;
#if VOLUME == 1
    } else if (interNoiz == 3 && town == 4) {
        if (count % 16 == 0) {
            int bands = rand() % 10 + 4;
            SetNoiz(bands, 255, rand() % 10 + 4);
        }
    } else if (interNoiz == 1 || interNoiz == 3) {
#else
    } else if (interNoiz == 3) {
        if (count % 64 == 0 && (count % 128 == 0 || (rand() & 1)))
            BURST();
    } else if (interNoiz == 4) {
        if (count % 16 == 0)
            SetNoiz(255, 255, 255);
    } else if (interNoiz == 5) {
        if (count % 32 == 0) {
            if (!(count & 64) || !(rand() & 3))
                BURST();
            else
                SetNoiz(255, 255, 255);
            cameraShake(2, 1, 30, 2);
        }
        if (count % 8 == 0)
            playSound(258);
    } else if (interNoiz == 1) {
#endif
        if (ridingGrunty || (menu == NO_MENU && !inEvent)) {
            if (count % 64 == 0 && !(rand() & 3)) {
                int frames = rand() % 9 + 4;
                SetNoiz(frames, frames, frames);
            }
        } else if (menu != 62 && menu != 66) {
            SetNoiz(0, 0, 0);
        }
    }
    LABEL(interNoizEnd);

    drawNoiz();
    count++;
}
