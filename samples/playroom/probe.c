/* The three ground probes, and how their findings deflect or stop a step. */
#include "game.h"

enum { NO_FLOOR = -65536 };

void fan(Vec direction, int step, Vec offsets[3])
{
    static Pose along;
    face(&along, arctangent(direction.x, direction.z));
    offsets[CENTRE_PROBE] = outward(&along, vec(0, 0, DEPTH + step));
    offsets[LEFT_PROBE] = outward(&along, vec(-HALF_WIDTH, 0, DEPTH + step));
    offsets[RIGHT_PROBE] = outward(&along, vec(HALF_WIDTH, 0, DEPTH + step));
}

/* The first box met at its unrotated mid-height, unless the grid is met as soon. */
static bool strike(Vec offset, Solid *solid, Hit *hit)
{
    for (int i = 0; i < solid_count; i++) {
        Solid each = solids[i];
        if (each.object == player.stood_on.object && each.box == player.stood_on.box)
            continue;
        int height = each.object->pose.position.y + middle_of(each.box).y;
        Vec from = at_height(player.position, clamp(height, player_top().y, player_feet().y));
        if (cast_at_box(each, from, add(from, offset), hit)) {
            Hit wall;
            if (cast_at_grid(from, add(from, offset), &wall) && wall.fraction <= hit->fraction)
                return false;
            *solid = each;
            return true;
        }
    }
    return false;
}

void probe(Vec offset, Probe *found)
{
    Vec end = add(player_top(), offset);
    found->solid = (Solid){NULL, NULL};
    bool struck = strike(offset, &found->solid, &found->face);
    const Span *span = struck ? NULL : span_near(end);
    bool has_floor = struck || span;
    int floor = struck ? top_of(found->solid) : span ? floor_under(span, end) : player.floor + NO_FLOOR;

    int surface;
    if (player.stood_on.object && surface_of(player.stood_on, end, &surface) && (!has_floor || surface <= floor)) {
        found->solid = player.stood_on;
        floor = surface;
        has_floor = true;
        struck = false;
    }
    found->delta = floor - player.floor;
    int height = max(floor + face_depth(found->delta), end.y);
    found->has_face = found->delta < 0 &&
        (struck || cast_at_grid(at_height(player.position, height), at_height(end, height), &found->face));
    found->blocked = !has_floor || (found->has_face && slope_of(&found->face) != FLOOR);
}

/* Gives the slant at which `offset` meets a wall. With `rebound` the tangent is a reflection. */
int deflection(Vec offset, Vec normal, bool rebound, Vec *tangent)
{
    Vec back = unit(flat(times(offset, -1)));
    normal = unit(flat(normal));
    int cosine = dot(back, normal);
    *tangent = unit(sub(ratio(times(normal, rebound ? 2 : 1), cosine, ONE), back));
    return 1024 - arcsine(cosine);
}

bool on_slippery_floor(void)
{
    return !player.stood_on.object && span_at(player.position)->slippery;
}

void survey(Outlook *outlook)
{
    Vec offsets[3];
    Probe centre, left, right;
    fan(player.way, player.speed * DT, offsets);
    probe(offsets[CENTRE_PROBE], &centre);
    probe(offsets[LEFT_PROBE], &left);
    probe(offsets[RIGHT_PROBE], &right);

    bool stops;
    if (centre.blocked) {
        outlook->by = centre;
        stops = (left.blocked && left.delta < centre.delta) || (right.blocked && right.delta < centre.delta);
    } else if (left.blocked && right.blocked) {
        outlook->by = left.solid.object ? left : right;
        stops = true;
    } else if (left.blocked || right.blocked) {
        outlook->by = left.blocked ? left : right;
        stops = false;
    } else {
        outlook->kind = CLEAR;
        return;
    }
    outlook->kind = stops || !outlook->by.has_face ? DEAD_STOP : DEFLECTED;
    if (outlook->kind == DEFLECTED)
        outlook->slant = deflection(offsets[CENTRE_PROBE], outlook->by.face.normal, on_slippery_floor(), &outlook->tangent);
}
