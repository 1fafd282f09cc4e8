/* A port: the game, rewritten. sameframe gives it the pads for each tick and compares its fields. */
#include "sameframe.h"

#include <stdint.h>

static uint16_t frames;

static void play_tick(const sameframe_port *port) {
    /* Read the pad with sameframe_held(port, 0, "right"). */
    (void)port;
    frames++;
}

int main(void) {
    sameframe_port port = SAMEFRAME_PORT;
    while (sameframe_next(&port)) {
        if (sameframe_is_step(&port)) {
            play_tick(&port);
            sameframe_field(&port, "frames", frames);
        }
    }
    return 0;
}
