/* The picture: flat quads, projected and lit by the GTE, and sorted back to front. */
#include "game.h"
#include "gte.h"

enum { EYE_BACK = 3400, EYE_UP = 3000, EYE_PITCH = -400, FOCAL_LENGTH = 260, SIGHT = 8500 };
/* Floors go behind whatever stands on them. */
enum { FLOOR_BIAS = 26 };
/* The depth or a screen coordinate was out of range, or the point was too near. */
enum { OFF_SCREEN = 1 << 18 | 1 << 17 | 1 << 14 | 1 << 13 };

typedef union {
    short xyz[4];
    int words[2];
} Vertex;

static Pose eye;

static const Box toddler[] = {
    {{{-200, -80, -150}}, {{200, HALF_HEIGHT, 150}}, 0xE09040},
    {{{-220, -HALF_HEIGHT, -200}}, {{220, -80, 220}}, 0xA8C8F8},
};
static const Box goal_marker = {{{-200, -200, -200}}, {{200, 200, 200}}, 0x40E0FF};

static void look_through_eye(void)
{
    gte_load_matrix(ROTATION, &eye.inward);
}

static void draw_quad(const Vertex *a, const Vertex *b, const Vertex *c, const Vertex *d, int colour, int bias)
{
    gte_set(VXY0, a->words[0]);
    gte_set(VZ0, a->words[1]);
    gte_set(VXY1, b->words[0]);
    gte_set(VZ1, b->words[1]);
    gte_set(VXY2, c->words[0]);
    gte_set(VZ2, c->words[1]);
    gte_run(RTPT | SF);
    if (gte_flags() & OFF_SCREEN)
        return;
    gte_run(NCLIP);
    if (gte_get(MAC0) <= 0)
        return;
    int corners[4] = {gte_get(SXY0), gte_get(SXY1), gte_get(SXY2), 0};
    gte_set(VXY0, d->words[0]);
    gte_set(VZ0, d->words[1]);
    gte_run(RTPS | SF);
    if (gte_flags() & OFF_SCREEN)
        return;
    corners[3] = gte_get(SXY2);
    gte_run(AVSZ4);
    queue_quad(min(gte_get(OTZ) + bias, DEPTH_SLOTS - 1), colour, corners);
}

/* A box's colour on the face whose normal is `side` times one of its axes. */
static int lit(int colour, const Pose *pose, int axis, int side)
{
    const short(*m)[3] = pose->outward.m;
    gte_set(VXY0, (side * m[0][axis] & 0xFFFF) | (unsigned)(side * m[1][axis]) << 16);
    gte_set(VZ0, side * m[2][axis]);
    gte_set(RGBC, colour);
    gte_run(NCCS | SF | LM);
    return gte_get(RGB2);
}

static void draw_box(const Pose *pose, const Box *box)
{
    /* Clockwise from outside: the low and the high face of x, then of y and z. */
    static const char faces[6][4] = {{4, 0, 6, 2}, {1, 5, 3, 7}, {4, 5, 0, 1}, {2, 3, 6, 7}, {0, 1, 2, 3}, {5, 4, 7, 6}};
    Vertex corners[8];
    for (int i = 0; i < 8; i++) {
        Vec local = vec((i & 1 ? box->high : box->low).x, (i & 2 ? box->high : box->low).y, (i & 4 ? box->high : box->low).z);
        Vec corner = to_world(pose, local);
        corners[i] = (Vertex){{corner.x, corner.y, corner.z, 0}};
    }
    look_through_eye();
    for (int i = 0; i < 6; i++) {
        const char *f = faces[i];
        int colour = lit(box->colour, pose, i / 2, i & 1 ? 1 : -1);
        draw_quad(corners + f[0], corners + f[1], corners + f[2], corners + f[3], colour, 0);
    }
}

static void aim_camera(void)
{
    static const Matrix sun = {{{-1500, -3300, -1900}}}, sunlight = {{{2000}, {2000}, {2000}}};
    Vec back = ratio(vec(sine(camera_heading), 0, cosine(camera_heading)), EYE_BACK, ONE);
    eye = (Pose){.position = lowered(sub(player.position, back), -EYE_UP), .heading = camera_heading, .pitch = EYE_PITCH};
    build_matrices(&eye);
    Vec shift = to_body(&eye, vec(0, 0, 0));
    gte_control(TRX + 0, shift.x);
    gte_control(TRX + 1, shift.y);
    gte_control(TRX + 2, shift.z);
    gte_control(OFX, 160 << 16);
    gte_control(OFY, 130 << 16);
    gte_control(H, FOCAL_LENGTH);
    gte_control(ZSF4, 32);
    gte_load_matrix(LIGHT, &sun);
    gte_load_matrix(LIGHT_COLOUR, &sunlight);
    gte_control(RBK + 0, 2400);
    gte_control(RBK + 1, 2400);
    gte_control(RBK + 2, 2400);
}

static void draw_bar(int width, int colour)
{
    int corners[4] = {12 << 16 | 12, 12 << 16 | (12 + width), 18 << 16 | 12, 18 << 16 | (12 + width)};
    queue_quad(0, colour, corners);
}

void draw_scene(void)
{
    aim_camera();
    Vec focus = add(player.position, flat(ratio(way_of(&eye), 5000, ONE)));
    look_through_eye();
    for (const Face *face = level.faces; face < level.faces + level.face_count; face++) {
        const Vertex *v = (const Vertex *)face->corners;
        if (within(vec(v->xyz[0] - focus.x, 0, v->xyz[2] - focus.z), SIGHT))
            draw_quad(v, v + 1, v + 2, v + 3, face->colour, face->is_floor * FLOOR_BIAS);
    }
    for (Object *const *each = objects; *each; each++)
        if (within(flat(sub((*each)->pose.position, focus)), SIGHT))
            for (int i = 0; i < (*each)->template->box_count; i++)
                draw_box(&(*each)->pose, &(*each)->template->boxes[i]);

    Pose pose = {.position = player.position, .heading = player.heading};
    build_matrices(&pose);
    draw_box(&pose, &toddler[0]);
    draw_box(&pose, &toddler[1]);
    if (!won && within(flat(sub(level.goal, focus)), SIGHT)) {
        pose = (Pose){.position = level.goal, .heading = frame * 40, .roll = 512};
        build_matrices(&pose);
        draw_box(&pose, &goal_marker);
    }
    draw_bar(player.health, won ? 0x40E0FF : 0x5050F0);
    draw_bar(FULL_HEALTH, 0x202020);
}
