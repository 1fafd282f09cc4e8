/* The playroom for the PlayStation: the game's data, and what its files share.
 * The offsets in comments are those that playroom.toml reads. */
#pragma once

#include "maths.h"

/* A frame in 300ths and in 4096ths of a second. */
enum { DT = 10, TICK = 136 };

/* The toddler. */
enum { RUN = 17, WALK = 8, TURN = 160, HEAD_ON_SLANT = 384, STEP_DOWN = 256 };
enum { DEPTH = 250, HALF_WIDTH = 250, HALF_HEIGHT = 480, FULL_HEALTH = 100 };

enum { SOUND_OPENS = 14, SOUND_CLOSES, SOUND_SLIDES_OPEN, SOUND_SLIDES_SHUT, SOUND_LATCH = 54, SOUND_SLIP = 56 };
enum { HINT_TOO_HIGH = 16, HINT_DOOR_BLOCKED = 24, HINT_NOT_CLIMBABLE = 29, HINT_TUMBLE, HINT_LONG_FALL, HINT_SLIPPERY };

/* The level. */

enum { CELL = 1024 };
enum { WEST_HALF = 1, EAST_HALF = 2 };

typedef struct {
    short floor, ceiling, slope_x, slope_z;
    char halves, slippery, room;
} Span;

typedef struct {
    /* 0 for a whole cell; else the diagonal is where x + diagonal * (z - 512) is 512. */
    int diagonal;
    int count;
    const Span *spans;
} Tile;

typedef struct {
    Vec low, high;
    int colour;
} Box;

enum { GHOST = 8, CLIMBABLE = 64, PICKABLE = 0x100, CHARACTER = 0x200, SILENT = 0x400, EITHER_WAY = 0x800 };
enum { ONCE = 0x1000, LOOPING = 0x10000000, RIDDEN_ONLY = 0x40000000 };

typedef struct Object Object;

typedef struct {
    int flags, damage, cinematic, size;
    int box_count;
    const Box *boxes;
    Box bounds;
    void (*use)(Object *);
    union {
        struct { Vec step, range; int trigger, pause; } mover;
        struct { Vec rate; int trigger; } spinner;
        struct { int speed, open_angle; } hinged;
        struct { Vec step; int shut_end, open_end; } sliding;
        struct { int step, turn; } walker;
    };
} Template;

typedef struct {
    enum { BY_ANGLES, BY_QUATERNION, BY_MATRIX } kind;
    int numbers[9];
} Rotation;

enum { ATTACHED = 0x80000 };

struct Object {
    Pose pose; /* position +0x00, heading +0x0C, pitch +0x10, roll +0x14 */
    union {
        struct { int armed, resting, player_inside; Vec travelled; bool outbound[3]; } mover;
        struct { int last_run, fresh; Vec turned; } spinner;
        struct { int open, moving, blocked, swing, target; Vec offset; } door;
        struct { int next, count; const Vec *path; } walker;
    };
    Pose home;
    void (*think)(Object *);
    const Template *template;
    Rotation placed;
    int flags, room, number;
};

/* Lit when the level is generated. A triangle repeats a corner. */
typedef struct {
    short corners[4][4];
    int colour, is_floor;
} Face;

typedef struct {
    int columns, rows;
    const Tile *const *cells;
    /* For each room: itself, then those a portal away, then -1. */
    const signed char *const *neighbourhoods;
    Vec start, goal;
    int start_heading, goal_radius;
    int face_count;
    const Face *faces;
} Level;

/* Written by generate.py. The lists of objects end with NULL. */
extern const Level level;
extern Object *const objects[], *const characters[];

/* The player. */

typedef enum { STANDING, MOVING, BUMPING, CLIMBING, CROUCHING, AIRBORNE, LANDING, USING, SLIPPING } Action;

/* One box of one object, or nothing when both are NULL. */
typedef struct {
    Object *object;
    const Box *box;
} Solid;

typedef struct {
    Vec position;      /* +0x00 */
    int heading;       /* +0x0C */
    Vec way;           /* +0x10 */
    int speed;         /* +0x1C */
    Vec velocity;      /* +0x20 */
    Action action;     /* +0x2C */
    int timer;         /* +0x30 */
    int floor;         /* +0x34 */
    int room;          /* +0x38 */
    int health;        /* +0x3C */
    int stood_on_id;   /* +0x40: the object's number, or -1 */
    int carrying;      /* +0x44: the same */
    Solid stood_on;
    Vec anchor, climb_to, launched_from;
    int lift_clock, air_time;
    bool steerable, pushing, just_landed;
    Pose body;
} Player;

enum { UP = 0x10, RIGHT = 0x20, DOWN = 0x40, LEFT = 0x80, L1 = 0x400, R1 = 0x800 };
enum { TRIANGLE = 0x1000, CROSS = 0x4000, SQUARE = 0x8000 };

typedef struct {
    int held, pressed;
    Vec stick;
} Input;

extern Player player;
extern Input input;
extern int frame, camera_heading, won;

INLINE Vec player_top(void) { return lowered(player.position, -HALF_HEIGHT); }
INLINE Vec player_feet(void) { return lowered(player.position, HALF_HEIGHT); }

INLINE void begin(Action action, int frames)
{
    player.action = action;
    player.timer = frames;
}

/* Collision. */

typedef enum { NOTHING, FLOOR, WALL, OVERHANG } Slope;

typedef struct {
    int fraction;
    Vec point, normal;
} Hit;

typedef struct {
    Vec centre;
    int radius, half_height;
} Body;

INLINE Body player_body(void) { return (Body){player.position, HALF_WIDTH - 1, HALF_HEIGHT}; }
INLINE Vec middle_of(const Box *box) { return ratio(add(box->low, box->high), 1, 2); }

INLINE int floor_under(const Span *span, Vec point)
{
    return span->floor + ((span->slope_x * (point.x & 1023) + span->slope_z * (point.z & 1023)) >> 10);
}

/* grid.c */
const Span *span_at(Vec point);
const Span *span_near(Vec point);
bool cast_at_grid(Vec from, Vec to, Hit *hit);

/* solids.c */
extern Object *nearby[];
extern Solid solids[];
extern int nearby_count, solid_count;
void gather_nearby(void);
Slope slope_of(const Hit *hit);
int top_of(Solid solid);
bool cast_at_box(Solid solid, Vec from, Vec to, Hit *hit);
bool cast(Vec from, Vec to, Hit *hit);
bool surface_of(Solid solid, Vec point, int *y);
bool box_below(int lowest, Solid *found, int *y);
bool covers(const Object *object, const Pose *pose, Body body);
bool is_blocked(const Object *object, const Pose *pose);
void update_room(Object *object);

/* player.c */
void player_think(void);
void place_player(void);
bool try_move(Vec to);
void stand_on(Solid solid, int floor);
void drop_to_floor(void);
void pick_up(Object *object);
void watch_film(Object *object);

/* probe.c */
typedef struct {
    int delta;
    Solid solid;
    bool has_face, blocked;
    Hit face;
} Probe;

typedef struct {
    enum { CLEAR, DEFLECTED, DEAD_STOP } kind;
    Probe by;
    int slant;
    Vec tangent;
} Outlook;

enum { CENTRE_PROBE, LEFT_PROBE, RIGHT_PROBE, SMALL_STEP = 64 };
INLINE int face_depth(int delta) { return magnitude(delta) < SMALL_STEP ? magnitude(delta) / 2 : SMALL_STEP; }
void fan(Vec direction, int step, Vec offsets[3]);
void probe(Vec offset, Probe *found);
int deflection(Vec offset, Vec normal, bool rebound, Vec *tangent);
void survey(Outlook *outlook);
bool on_slippery_floor(void);

/* walking.c */
void walk(void);
void climb(void);
void slip(void);

/* air.c */
void jump(void);
void spring(void);
void fall(int speed);
void fly(void);

/* doors.c */
void hinged_use(Object *door);
void hinged_think(Object *door);
void sliding_use(Object *door);
void sliding_think(Object *door);

/* objects.c */
void place_objects(void);
void mover_think(Object *object);
void spinner_think(Object *object);
void walker_think(Object *object);

/* main.c */
void play_sound(int number);
void show_hint(int number);
void play_cinematic(int number);

/* pad.c, display.c and draw.c */
void read_pad(Input *next);
void open_display(void);
void present_frame(void);
void draw_scene(void);
enum { DEPTH_SLOTS = 1024 };
void queue_quad(int slot, int colour, const int corners[4]);
