/* The player on the ground. */
#include "game.h"

enum { CLIMB_LIMIT = 1033, CLIMB_LIMIT_CARRYING = 521, HINT_LIMIT = 3071, CLIMB_INSET = 128 };
enum { BUMP_FRAMES = 13, CLIMB_UP_FRAMES = 8, CLIMB_OVER_FRAMES = 4, SLIP_FRAMES = 20, USE_FRAMES = 8 };

INLINE bool is_running(void)
{
    return player.action == MOVING && player.speed > (RUN * 3933) >> 12;
}

/* Turns the way along a wall. The tangent takes the old way's length, which is not quite 4096. */
static void slide_along_wall(Vec tangent)
{
    Vec way = unit(scale(tangent, length(player.way)));
    player.way.x = way.x;
    player.way.z = way.z;
}

static void find_way(Outlook *outlook)
{
    survey(outlook);
    if (outlook->kind != DEFLECTED || outlook->slant < HEAD_ON_SLANT || outlook->slant >= 1024)
        return;
    slide_along_wall(outlook->tangent);
    survey(outlook);
    if (outlook->kind == DEFLECTED && outlook->slant >= 512 && outlook->slant <= 1024)
        outlook->kind = CLEAR;
}

static bool drop_is_a_slope(int delta)
{
    Vec middle = at_height(player.position, player.floor + face_depth(delta));
    Vec reach = flat(scale(player.way, CELL));
    Vec ahead = add(middle, reach), behind = sub(middle, reach);
    Hit hit;
    bool found = player.stood_on.object ? cast_at_box(player.stood_on, ahead, behind, &hit) : cast_at_grid(ahead, behind, &hit);
    return found && slope_of(&hit) == FLOOR;
}

/* The fourth probe is one step long, and finds the floor and the thing stood on. */
static void take_step(void)
{
    Vec step = flat(scale(player.way, player.speed * DT));
    Probe footing;
    probe(step, &footing);
    if ((footing.blocked && footing.delta <= -SMALL_STEP) || !try_move(add(player.position, step)))
        return;
    int floor = player.floor + footing.delta;
    if (footing.delta > 0)
        box_below(floor, &footing.solid, &floor);
    int delta = floor - player.floor;
    bool follows = delta < SMALL_STEP || drop_is_a_slope(delta);
    if (!follows && delta > STEP_DOWN) {
        fall(player.speed);
        return;
    }
    bool settled = player_feet().y == player.floor;
    stand_on(footing.solid, floor);
    if (follows && settled)
        drop_to_floor();
}

static bool start_climb(const Probe *ledge)
{
    Vec to = sub(ledge->face.point, scale(flat(ledge->face.normal), CLIMB_INSET));
    to.y = player.floor + ledge->delta - HALF_HEIGHT;
    if (!span_at(lowered(to, -HALF_HEIGHT)))
        return false;
    player.climb_to = to;
    stand_on((Solid){NULL, NULL}, player.floor);
    begin(CLIMBING, CLIMB_UP_FRAMES + CLIMB_OVER_FRAMES);
    return true;
}

static void meet_head_on(const Outlook *outlook)
{
    const Object *object = outlook->by.solid.object;
    int flags = object ? object->template->flags : CLIMBABLE;
    int rise = outlook->kind == DEFLECTED ? -outlook->by.delta : 0;
    bool in_reach = rise >= 1 && rise <= (player.carrying < 0 ? CLIMB_LIMIT : CLIMB_LIMIT_CARRYING);
    if (in_reach && flags & CLIMBABLE && start_climb(&outlook->by))
        return;
    if (!player.pushing) {
        if (in_reach && !(flags & CLIMBABLE))
            show_hint(HINT_NOT_CLIMBABLE);
        else if (!in_reach && rise >= 1 && rise <= HINT_LIMIT)
            show_hint(HINT_TOO_HIGH);
    }
    player.pushing = true;
    if (is_running() && (in_reach || !(flags & PICKABLE))) {
        begin(BUMPING, BUMP_FRAMES);
        if (object)
            player.health -= object->template->damage;
    } else {
        player.action = STANDING;
    }
}

static void advance(void)
{
    Outlook outlook;
    find_way(&outlook);
    if (outlook.kind != CLEAR) {
        meet_head_on(&outlook);
        return;
    }
    player.pushing = false;
    if (player.action == STANDING) {
        player.action = MOVING;
        return;
    }
    bool had_grip = !on_slippery_floor();
    take_step();
    if (is_running() && had_grip && on_slippery_floor()) {
        show_hint(HINT_SLIPPERY);
        play_sound(SOUND_SLIP);
        begin(SLIPPING, SLIP_FRAMES);
    }
}

void walk(void)
{
    int push = min(length(input.stick), ONE);
    bool steers = push >= 71;
    int target = (arctangent(input.stick.x, input.stick.z) + camera_heading) & 4095;
    bool goes = steers && magnitude(folded(target - player.heading)) <= 1024;
    player.speed = goes ? (push * (input.held & SQUARE ? WALK : RUN)) >> 12 : 0;

    /* The way is taken before the turn. */
    face(&player.body, player.heading);
    player.way = way_of(&player.body);
    if (player.speed) {
        advance();
    } else {
        player.action = STANDING;
        player.pushing = false;
    }
    if (input.pressed & CROSS && (player.action == STANDING || player.action == MOVING))
        jump();
    else if (input.pressed & TRIANGLE && player.action == STANDING)
        begin(USING, USE_FRAMES);
    if (steers)
        player.heading = turned_towards(player.heading, target, TURN);
}

/* Up, then over, then a drop onto whatever is there by then. */
void climb(void)
{
    Vec remaining = sub(player.climb_to, player.position);
    if (player.timer >= CLIMB_OVER_FRAMES)
        try_move(lowered(player.position, remaining.y / (player.timer - CLIMB_OVER_FRAMES + 1)));
    else
        try_move(add(player.position, ratio(flat(remaining), 1, player.timer + 1)));
    if (!player.timer) {
        fall(0);
        player.steerable = false;
    }
}

void slip(void)
{
    if (!player.timer) {
        player.health -= 5;
        show_hint(HINT_TUMBLE);
        player.action = STANDING;
        return;
    }
    Outlook outlook;
    find_way(&outlook);
    if (outlook.kind == CLEAR)
        take_step();
}
