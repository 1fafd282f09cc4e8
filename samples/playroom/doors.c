/* Hinged and sliding doors. */
#include "game.h"

static void start_moving(Object *door, int opening_sound, int closing_sound)
{
    door->door.moving = true;
    if (!(door->template->flags & SILENT))
        play_sound(door->door.open ? closing_sound : opening_sound);
}

static bool must_wait(Object *door, const Pose *next)
{
    bool blocked = is_blocked(door, next);
    if (blocked && !door->door.blocked)
        show_hint(HINT_DOOR_BLOCKED);
    door->door.blocked = blocked;
    return blocked;
}

/* Only the player's facing matters, not which side of the door they are on. */
void hinged_use(Object *door)
{
    int open_angle = door->template->hinged.open_angle;
    int facing = (sine(door->pose.heading) * player.way.x + cosine(door->pose.heading) * player.way.z) >> 12;
    if (door->door.moving)
        return;
    if (door->door.open) {
        if (sign(door->door.swing) * sign(facing) * sign(open_angle) >= 0)
            return;
        door->door.target = 0;
    } else if (door->template->flags & EITHER_WAY) {
        door->door.target = facing > 0 ? open_angle : -open_angle;
    } else if (facing < 0) {
        door->door.target = open_angle;
    } else {
        return;
    }
    start_moving(door, SOUND_OPENS, SOUND_CLOSES);
}

void hinged_think(Object *door)
{
    if (!door->door.moving)
        return;
    int step = door->template->hinged.speed * TICK / ONE, target = door->door.target;
    int swing = door->door.swing < target ? door->door.swing + step : door->door.swing - step;
    bool stops = target > 0 ? swing > target : target < 0 ? swing < target : (swing < 0) != (door->door.swing < 0);
    if (stops)
        swing = target;
    Pose next = door->home;
    next.heading += swing;
    build_matrices(&next);
    if (must_wait(door, &next))
        return;
    door->pose = next;
    door->door.swing = swing;
    if (stops) {
        door->door.moving = false;
        door->door.open = !door->door.open;
        if (!door->door.open)
            play_sound(SOUND_LATCH);
    }
}

void sliding_use(Object *door)
{
    if (!door->door.moving)
        start_moving(door, SOUND_SLIDES_OPEN, SOUND_SLIDES_SHUT);
}

void sliding_think(Object *door)
{
    if (!door->door.moving)
        return;
    Vec offset = add(door->door.offset, times(door->template->sliding.step, door->door.open ? 2 : -2));
    Pose next = door->home;
    next.position = sub(next.position, outward(&next, offset));
    if (must_wait(door, &next))
        return;
    door->pose.position = next.position;
    door->door.offset = offset;
    int sum = offset.x + offset.y + offset.z;
    if (door->door.open ? sum >= door->template->sliding.shut_end : sum <= door->template->sliding.open_end) {
        door->door.moving = false;
        door->door.open = !door->door.open;
    }
}
