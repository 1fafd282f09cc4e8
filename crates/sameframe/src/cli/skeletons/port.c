/* A port: the game, rewritten. sameframe gives it the pads for each tick and compares its fields. */
#include "sameframe.h"

#include <stdint.h>

static struct {
    uint16_t frames;
} game = {
    .frames = 0,
};

static void play_tick(const sameframe_port *port) {
    /* Read the pad with sameframe_held(port, 0, "right"). */
    (void)port;
    game.frames++;
}

int main(void) {
    sameframe_port port = SAMEFRAME_PORT;
    /* Name each field's memory once. There are also SAMEFRAME_STRUCTS, sameframe_bytes and sameframe_picture. */
    SAMEFRAME_NUMBER(&port, "frames", game.frames);
    /* All that a tick can change, so that the port can be saved and restored. */
    sameframe_state(&port, &game, sizeof game);
    while (sameframe_next(&port)) {
        if (sameframe_is_step(&port)) play_tick(&port);
    }
    return 0;
}
