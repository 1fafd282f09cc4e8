/* Objects as solids: the nearby list, and segments and bodies against boxes. */
#include "game.h"

int nearby_count, solid_count;

/* Objects are tested in the reverse of the order in which they are found. */
void gather_nearby(void)
{
    nearby_count = solid_count = 0;
    for (const signed char *room = level.neighbourhoods[player.room]; *room >= 0; room++) {
        for (Object *const *each = objects; *each; each++) {
            Object *object = *each;
            if (object->room != *room || object->flags & ATTACHED)
                continue;
            Vec offset = sub(object->pose.position, player.position);
            int size = object->template->size;
            if (within(flat(offset), size + 3 * DEPTH) && magnitude(offset.y) <= size + 3 * HALF_HEIGHT / 2)
                nearby[nearby_count++] = object;
        }
    }
    for (int i = nearby_count - 1; i >= 0; i--) {
        const Template *template = nearby[i]->template;
        for (int box = 0; !(template->flags & GHOST) && box < template->box_count; box++)
            solids[solid_count++] = (Solid){nearby[i], &template->boxes[box]};
    }
}

Slope slope_of(const Hit *hit)
{
    int dip = arcsine(hit->normal.y);
    return dip + 1024 < 796 ? FLOOR : dip > 512 ? OVERHANG : WALL;
}

/* The y of a box's highest point, or with `lowest` its lowest. */
INLINE int extreme_of(Solid solid, bool lowest)
{
    const short *row = solid.object->pose.outward.m[1];
    int sum = 0;
    for (int i = 0; i < 3; i++)
        sum += row[i] * ((row[i] > 0) == lowest ? solid.box->high.axis[i] : solid.box->low.axis[i]);
    return solid.object->pose.position.y + (sum >> 12);
}

int top_of(Solid solid)
{
    return extreme_of(solid, false);
}

INLINE Vec outside_by(const Box *box, Vec point)
{
    return sub(point, vec(clamp(point.x, box->low.x, box->high.x), clamp(point.y, box->low.y, box->high.y),
                          clamp(point.z, box->low.z, box->high.z)));
}

/* A segment that starts inside the box hits nothing. */
bool cast_at_box(Solid solid, Vec from, Vec to, Hit *hit)
{
    const Pose *pose = &solid.object->pose;
    Vec start = to_body(pose, from);
    Vec delta = sub(to_body(pose, to), start), gaps = outside_by(solid.box, start);
    for (int i = 0; i < 3; i++) {
        int side = sign(gaps.axis[i]), gap = side * gaps.axis[i], span = -side * delta.axis[i];
        if (!gap)
            continue;
        if (gap > span)
            return false;
        Vec point = add(start, ratio(delta, gap, span)), normal = vec(0, 0, 0);
        if (is_zero(outside_by(solid.box, point))) {
            normal.axis[i] = side * ONE;
            *hit = (Hit){gap * ONE / span, to_world(pose, point), outward(pose, normal)};
            return true;
        }
    }
    return false;
}

/* Each nearby object, then the grid. The first hit wins, near or far. */
bool cast(Vec from, Vec to, Hit *hit)
{
    for (int i = 0; i < solid_count; i++)
        if (cast_at_box(solids[i], from, to, hit))
            return true;
    return cast_at_grid(from, to, hit);
}

bool surface_of(Solid solid, Vec point, int *y)
{
    Hit hit;
    if (!cast_at_box(solid, at_height(point, top_of(solid) - 512), at_height(point, extreme_of(solid, true) + 512), &hit))
        return false;
    *y = hit.point.y;
    return true;
}

/* The highest box under the player's origin, down to `lowest`. */
bool box_below(int lowest, Solid *found, int *y)
{
    bool any = false;
    Hit hit;
    for (int i = 0; i < solid_count; i++) {
        if (cast_at_box(solids[i], player.position, at_height(player.position, lowest), &hit) && (!any || hit.point.y < *y)) {
            any = true;
            *found = solids[i];
            *y = hit.point.y;
        }
    }
    return any;
}

bool covers(const Object *object, const Pose *pose, Body body)
{
    Vec centre = to_body(pose, body.centre);
    for (int i = 0; i < object->template->box_count; i++) {
        Vec gap = outside_by(&object->template->boxes[i], centre);
        if (magnitude(gap.y) < body.half_height && within(flat(gap), body.radius))
            return true;
    }
    return false;
}

/* Whether the object, at `pose`, would cover the player or a character. */
bool is_blocked(const Object *object, const Pose *pose)
{
    if (object->template->flags & GHOST)
        return false;
    for (Object *const *each = characters; *each; each++) {
        const Box *bounds = &(*each)->template->bounds;
        Vec middle = middle_of(bounds), half = sub(bounds->high, middle);
        Body body = {to_world(&(*each)->pose, middle), min(half.x, half.z), half.y};
        if (*each != object && covers(object, pose, body))
            return true;
    }
    return covers(object, pose, player_body());
}

void update_room(Object *object)
{
    const Span *span = span_at(to_world(&object->pose, middle_of(&object->template->bounds)));
    if (span)
        object->room = span->room;
}
