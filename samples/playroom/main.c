/* Start-up and the frame: player, camera, objects, then the goal. */
#include "game.h"

/* Kept as real calls with their arguments in place, for a scenario to hook. */
#define HOOKABLE __attribute__((noipa))

enum { CAMERA_FOLLOW = 96, CAMERA_TURN = 48 };

Input input;
int frame, camera_heading, won;

/* The sample has no sound, font or film, so it only notes what it would play. */
int last_sound, last_hint, last_cinematic;

HOOKABLE void play_sound(int number) { last_sound = number; }
HOOKABLE void show_hint(int number) { last_hint = number; }
HOOKABLE void play_cinematic(int number) { last_cinematic = number; }
HOOKABLE void reach_goal(void) { won = true; }
HOOKABLE void restart(void) { place_player(); }
HOOKABLE void frame_done(void) {}

static void camera_think(void)
{
    int gap = folded(player.heading - camera_heading), turn = 0;
    if (player.action == MOVING && magnitude(gap) <= 1024)
        turn = gap * CAMERA_FOLLOW / ONE;
    turn += CAMERA_TURN * (!!(input.held & R1) - !!(input.held & L1));
    camera_heading = (camera_heading + turn) & 4095;
}

static void play_frame(void)
{
    frame++;
    player_think();
    camera_think();
    for (Object *const *each = objects; *each; each++)
        if ((*each)->think)
            (*each)->think(*each);
    if (!won && within(sub(player.position, level.goal), level.goal_radius))
        reach_goal();
    if (player.health <= 0)
        restart();
}

int main(void)
{
    open_display();
    place_objects();
    place_player();
    for (;;) {
        play_frame();
        present_frame();
        /* Read last, so input arrives a frame late. */
        read_pad(&input);
        frame_done();
    }
}

/* The compiler calls these for its larger structures, all of which are whole words. */

void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = byte;
    return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size / 4; i++)
        ((volatile int *)to)[i] = ((const int *)from)[i];
    return to;
}
