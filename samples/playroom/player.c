/* The player's think, what every action shares, and the hands. */
#include "game.h"

enum { EASE = 64, TOUCH_MARGIN = 150, LEAN = 64 };

Player player = {.carrying = -1};

void place_player(void)
{
    player = (Player){
        .position = lowered(level.start, -HALF_HEIGHT),
        .heading = level.start_heading,
        .floor = level.start.y,
        .room = span_at(level.start)->room,
        .health = FULL_HEALTH,
        .stood_on_id = -1,
        .carrying = player.carrying,
    };
    face(&player.body, player.heading);
    player.way = way_of(&player.body);
    camera_heading = player.heading;
}

/* Every move comes through here, so the origin is always in open space. */
bool try_move(Vec to)
{
    if (is_zero(sub(to, player.position)))
        return true;
    const Span *span = span_at(to);
    Hit hit;
    if (!span || cast(player.position, to, &hit))
        return false;
    player.position = to;
    player.room = span->room;
    return true;
}

void stand_on(Solid solid, int floor)
{
    player.stood_on = solid;
    player.stood_on_id = solid.object ? solid.object->number : -1;
    player.floor = floor;
    if (solid.object)
        player.anchor = solid.object->pose.position;
}

void drop_to_floor(void)
{
    try_move(at_height(player.position, player.floor - HALF_HEIGHT));
}

/* Follows the thing stood on, and eases down to the floor. */
static void keep_footing(void)
{
    if (player.stood_on.object) {
        Vec moved = sub(player.stood_on.object->pose.position, player.anchor);
        bool lifted = try_move(lowered(player.position, moved.y));
        try_move(add(player.position, flat(moved)));
        int surface, ground = floor_under(span_at(player.position), player.position);
        if (!lifted || !surface_of(player.stood_on, player.position, &surface) || surface > ground) {
            fall(0);
            return;
        }
        stand_on(player.stood_on, surface);
    }
    try_move(lowered(player.position, min(player.floor - player_feet().y, EASE)));
}

void pick_up(Object *object)
{
    if (player.carrying < 0) {
        object->flags |= ATTACHED;
        player.carrying = object->number;
    }
}

void watch_film(Object *object)
{
    play_cinematic(object->template->cinematic);
}

static void put_down(Object *load)
{
    Vec offset = flat(scale(player.way, DEPTH + load->template->size)), spot = add(player.position, offset);
    Probe place;
    Hit hit;
    probe(offset, &place);
    if (place.delta || place.solid.object || cast(player.position, spot, &hit))
        return;
    load->pose.position = at_height(spot, player.floor - load->template->bounds.high.y);
    update_room(load);
    load->flags &= ~ATTACHED;
    player.carrying = -1;
}

static void use_hands(void)
{
    Body reach = {add(player.position, flat(scale(player.way, LEAN))), DEPTH + TOUCH_MARGIN, HALF_HEIGHT};
    player.action = STANDING;
    for (int i = nearby_count - 1; i >= 0; i--) {
        Object *object = nearby[i];
        if (object->template->use && object != player.stood_on.object && covers(object, &object->pose, reach)) {
            object->template->use(object);
            return;
        }
    }
    if (player.carrying >= 0)
        put_down(objects[player.carrying]);
}

void player_think(void)
{
    player.just_landed = false;
    gather_nearby();
    if (player.action != AIRBORNE && player.action != CLIMBING)
        keep_footing();
    player.timer = max(player.timer - 1, 0);
    switch (player.action) {
    case STANDING:
    case MOVING:
        walk();
        break;
    case AIRBORNE:
        fly();
        break;
    case CLIMBING:
        climb();
        break;
    case SLIPPING:
        slip();
        break;
    case CROUCHING:
        if (!player.timer)
            spring();
        break;
    case USING:
        if (!player.timer)
            use_hands();
        break;
    case BUMPING:
    case LANDING:
        if (!player.timer)
            player.action = STANDING;
        break;
    }
    if (player.carrying >= 0) {
        Object *load = objects[player.carrying];
        load->pose.position = lowered(player_top(), -load->template->bounds.high.y);
        load->room = player.room;
    }
}
