/* Placing objects, and the thinks of movers, spinners and walkers. */
#include "game.h"

enum { CAMERA_DISTANCE = 3072, DRAWN_LATELY = 6 };

void place_objects(void)
{
    for (Object *const *each = objects; *each; each++) {
        Object *object = *each;
        const int *numbers = object->placed.numbers;
        switch (object->placed.kind) {
        case BY_ANGLES:
            object->pose.heading = numbers[0];
            object->pose.pitch = numbers[1];
            object->pose.roll = numbers[2];
            break;
        case BY_QUATERNION:
            angles_from_quaternion(&object->pose, numbers);
            break;
        case BY_MATRIX:
            angles_from_matrix(&object->pose, numbers);
            break;
        }
        build_matrices(&object->pose);
        object->home = object->pose;
        update_room(object);
    }
}

enum { ALL_AXES = 7 };

static int finished_axes(const Object *object)
{
    int finished = 0;
    for (int i = 0; i < 3; i++) {
        int travelled = magnitude(object->mover.travelled.axis[i]);
        if (object->mover.outbound[i] ? travelled >= magnitude(object->template->mover.range.axis[i]) : !travelled)
            finished |= 1 << i;
    }
    return finished;
}

static void reverse_axes(Object *object, int axes)
{
    for (int i = 0; i < 3; i++)
        object->mover.outbound[i] ^= axes >> i & 1;
}

/* A ridden-only mover is armed by a landing. Staying aboard does not arm it again. */
static void mover_trigger(Object *object)
{
    int flags = object->template->flags;
    bool inside = within(sub(player.position, object->pose.position), object->template->mover.trigger);
    bool arms = flags & RIDDEN_ONLY ? player.just_landed && player.stood_on.object == object
                                    : inside && !object->mover.player_inside;
    object->mover.player_inside = inside;
    if (arms && !object->mover.armed && !(flags & ONCE && !is_zero(object->mover.travelled))) {
        object->mover.armed = true;
        reverse_axes(object, finished_axes(object));
    }
}

void mover_think(Object *object)
{
    mover_trigger(object);
    if (!object->mover.armed)
        return;
    if (object->mover.resting) {
        object->mover.resting--;
        return;
    }
    int finished = finished_axes(object);
    Vec travelled = object->mover.travelled;
    for (int i = 0; i < 3; i++)
        if (!(finished >> i & 1))
            travelled.axis[i] += (object->mover.outbound[i] ? 1 : -1) * object->template->mover.step.axis[i];
    Pose next = object->home;
    next.position = add(next.position, travelled);
    if (player.stood_on.object != object && is_blocked(object, &next))
        return;
    if (finished != ALL_AXES) {
        object->pose.position = next.position;
        object->mover.travelled = travelled;
        update_room(object);
    }
    if (object->template->flags & LOOPING) {
        reverse_axes(object, finished);
        if (finished == ALL_AXES)
            object->mover.resting = max(object->template->mover.pause - 1, 0);
    } else if (finished == ALL_AXES) {
        object->mover.armed = false;
    }
}

static bool is_in_view(const Object *object)
{
    Vec ahead = vec(sine(camera_heading), 0, cosine(camera_heading));
    for (const signed char *room = level.neighbourhoods[player.room]; *room >= 0; room++)
        if (*room == object->room)
            return dot(sub(object->pose.position, player.position), ahead) + CAMERA_DISTANCE + object->template->size >= 0;
    return false;
}

/* The turn goes into the object's own angles, and one matrix is made from them all. */
void spinner_think(Object *object)
{
    object->spinner.fresh = is_in_view(object) ? DRAWN_LATELY : max(object->spinner.fresh - 1, 0);
    if (!object->spinner.fresh || !within(sub(object->pose.position, player.position), object->template->spinner.trigger))
        return;
    int vsyncs = 2 * (frame - object->spinner.last_run) & 4095;
    object->spinner.last_run = frame;
    Vec turned = add(object->spinner.turned, times(object->template->spinner.rate, vsyncs));
    object->spinner.turned = turned = vec(turned.x & 4095, turned.y & 4095, turned.z & 4095);
    object->pose.heading = object->home.heading + turned.x;
    object->pose.pitch = object->home.pitch + turned.y;
    object->pose.roll = object->home.roll + turned.z;
    build_matrices(&object->pose);
}

void walker_think(Object *object)
{
    Vec point = object->walker.path[object->walker.next], remaining = sub(point, object->pose.position);
    bool arrives = within(remaining, object->template->walker.step);
    Pose next = object->pose;
    if (arrives) {
        next.position = point;
    } else {
        int target = arctangent(remaining.x, remaining.z) & 4095;
        face(&next, turned_towards(next.heading, target, object->template->walker.turn));
        if (next.heading == target)
            next.position = add(next.position, scale(remaining, object->template->walker.step));
    }
    if (player.stood_on.object != object && covers(object, &next, player_body()))
        return;
    object->pose = next;
    update_room(object);
    if (arrives)
        object->walker.next = (object->walker.next + 1) % object->walker.count;
}
