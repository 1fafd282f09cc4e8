/* The player in the air. Velocity is kept in the body's axes. */
#include "game.h"

enum { GRAVITY = 14, LIFTED_GRAVITY = 9, TERMINAL_VELOCITY = 4096, LIFT_CLOCK = 1024 };
enum { JUMP_RISE = -1000, RUNNING_MULTIPLIER = 40, SLOW_MULTIPLIER = 12, CROUCH_SPEED = 8 };
enum { NEAR_LAUNCH = 512, HARMFUL_AIR_TIME = 193, CROUCH_FRAMES = 4, LANDING_FRAMES = 4 };

static void launch(int forward, int rise, int lift_clock)
{
    face(&player.body, player.heading);
    player.velocity = lowered(inward(&player.body, scale(way_of(&player.body), forward)), rise);
    player.launched_from = player.position;
    player.lift_clock = lift_clock;
    player.air_time = 0;
    player.steerable = true;
    stand_on((Solid){NULL, NULL}, player.floor);
    begin(AIRBORNE, 0);
}

void jump(void)
{
    if (player.speed <= CROUCH_SPEED)
        begin(CROUCHING, CROUCH_FRAMES);
    else
        launch(player.speed * RUNNING_MULTIPLIER, JUMP_RISE, LIFT_CLOCK);
}

void spring(void)
{
    launch(player.speed * SLOW_MULTIPLIER, JUMP_RISE, LIFT_CLOCK);
}

void fall(int speed)
{
    launch(speed * SLOW_MULTIPLIER, 0, 0);
}

static Vec stick_push(void)
{
    Vec push = ratio(ratio(input.stick, 340, ONE), 65536, 1800000);
    int s = sine(camera_heading), c = cosine(camera_heading);
    push = inward(&player.body, vec((push.x * c + push.z * s) >> 12, 0, (push.z * c - push.x * s) >> 12));
    push.x /= 2;
    return push;
}

/* Gives the displacement in the world's axes. */
static Vec integrate(Vec force, int duration)
{
    Vec across = flat(player.velocity);
    Vec gain = times(add(force, scale(across, -(length(across) / 128))), duration);
    Vec moved = add(times(player.velocity, duration), ratio(gain, duration, 2));
    player.velocity = add(player.velocity, gain);
    player.velocity.y = min(player.velocity.y, TERMINAL_VELOCITY);
    return outward(&player.body, vec(moved.x >> 6, moved.y >> 6, moved.z >> 6));
}

static Vec displacement(void)
{
    Vec push = player.steerable ? stick_push() : vec(0, 0, 0), moved = vec(0, 0, 0);
    int unlifted = DT;
    if (player.steerable && input.held & CROSS && player.velocity.y < 0 && player.lift_clock > 0) {
        int clock = player.lift_clock -= TICK;
        if (clock >= 0)
            return integrate(lowered(push, LIFTED_GRAVITY), DT);
        moved = integrate(lowered(push, LIFTED_GRAVITY), (TICK + clock) * 300 / ONE);
        unlifted = -clock * 300 / ONE;
    }
    player.lift_clock = 0;
    player.air_time += unlifted;
    return add(moved, integrate(lowered(push, GRAVITY), unlifted));
}

static Slope segment(Vec from, Vec to, bool rising, Hit *hit)
{
    Slope slope = cast(from, to, hit) ? slope_of(hit) : NOTHING;
    return rising && slope == FLOOR ? NOTHING : slope;
}

/* Up, across, down, across, and down the far end. */
static Slope five_segments(Vec offset, bool rising, Hit *hit)
{
    Vec top = player_top(), feet = player_feet();
    Slope slope;
    if ((slope = segment(player.position, top, rising, hit)) || (slope = segment(top, add(top, offset), rising, hit)) ||
        (slope = segment(player.position, feet, rising, hit)) || (slope = segment(feet, add(feet, offset), rising, hit)))
        return slope;
    if (!cast(add(top, offset), add(feet, offset), hit))
        return NOTHING;
    Vec level = at_height(player.position, hit->point.y + 5);
    return segment(level, add(level, offset), rising, hit);
}

/* What a horizontal move would meet: a wall at some slant, an overhang with its normal, or neither. */
static Slope look_across(Vec across, bool rising, int *slant, Vec *normal)
{
    *slant = 0;
    if (is_zero(across))
        return NOTHING;
    Vec end = add(player.position, across), offsets[3], tangent;
    const Span *span = span_near(end);
    if (!span || end.y >= floor_under(span, end))
        return WALL;

    Hit hits[3];
    fan(across, length(across), offsets);
    Slope centre = five_segments(offsets[CENTRE_PROBE], rising, &hits[CENTRE_PROBE]);
    Slope right = five_segments(offsets[RIGHT_PROBE], rising, &hits[RIGHT_PROBE]);
    Slope left = five_segments(offsets[LEFT_PROBE], rising, &hits[LEFT_PROBE]);
    if (left == WALL && right == WALL)
        return WALL;
    bool roofed = centre == OVERHANG && right == OVERHANG;
    if (right == WALL || centre == WALL || (left == WALL && !roofed)) {
        int chosen = right == WALL ? RIGHT_PROBE : left == WALL ? LEFT_PROBE : CENTRE_PROBE;
        *slant = deflection(offsets[CENTRE_PROBE], hits[chosen].normal, false, &tangent);
        return WALL;
    }
    if (centre != OVERHANG && right != OVERHANG)
        return NOTHING;
    int chosen = right == OVERHANG ? RIGHT_PROBE : left == OVERHANG ? LEFT_PROBE : CENTRE_PROBE;
    *normal = hits[roofed && left == OVERHANG ? CENTRE_PROBE : chosen].normal;
    return OVERHANG;
}

static void glance_off(Vec normal)
{
    normal = inward(&player.body, normal);
    Vec tangent = sub(player.velocity, ratio(normal, dot(player.velocity, normal), ONE));
    player.velocity = scale(tangent, length(player.velocity));
    player.steerable = false;
}

static void land(Solid solid, int floor)
{
    stand_on(solid, floor);
    drop_to_floor();
    player.velocity = vec(0, 0, 0);
    player.just_landed = true;
    begin(LANDING, LANDING_FRAMES);
    if (player.air_time >= HARMFUL_AIR_TIME) {
        player.health -= 5;
        show_hint(HINT_LONG_FALL);
    }
}

static void descend(int distance)
{
    int ground = floor_under(span_at(player.position), player.position);
    int feet = min(player_feet().y + distance, ground);
    Solid solid = {NULL, NULL};
    if (box_below(feet, &solid, &feet) || feet == ground)
        land(solid, feet);
    else
        try_move(lowered(player.position, distance));
}

/* Gives whether something turned the velocity, so that the step is to be repeated. */
static bool air_step(void)
{
    Vec move = displacement(), normal;
    bool rising = move.y < 0, turned = false;
    int slant;
    Slope contact = look_across(flat(move), rising, &slant, &normal);
    if (contact == OVERHANG && rising) {
        glance_off(normal);
        return true;
    }
    if (contact != WALL) {
        try_move(add(player.position, flat(move)));
    } else if (!rising || !within(flat(sub(player.position, player.launched_from)), NEAR_LAUNCH - 1)) {
        bool glancing = slant >= HEAD_ON_SLANT && slant < 1024;
        player.velocity = vec(0, glancing ? player.velocity.y : max(player.velocity.y, 0), 0);
        player.steerable = false;
        turned = true;
    }

    Hit overhead;
    if (!rising) {
        descend(move.y);
    } else if (cast(player.position, lowered(player_top(), move.y), &overhead)) {
        glance_off(overhead.normal);
        return true;
    } else {
        try_move(lowered(player.position, move.y));
    }
    return turned;
}

void fly(void)
{
    face(&player.body, player.heading);
    if (air_step() && player.action == AIRBORNE)
        air_step();
}
