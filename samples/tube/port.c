/* All of Tube Runners' logic, ported to C, for whole.toml. It has one mistake that tube.pad does not show,
 * which docs/tutorial.md finds and mends. Each function names the routine that it ports.
 *
 * Build it with: cc -g -I bindings/c -o port samples/tube/port.c */
#include "sameframe.h"

#include <stdbool.h>
#include <stdint.h>

/* Positions are 16.16 pixels, and speeds are in 256ths of a pixel a tick. */
enum { PIXEL = 0x10000, ACCELERATION = 0x30, FRICTION = 0x20, TOP_SPEED = 0x800, TUBE_SPEED = 0x400 };
enum { JUMP_SPEED = 0x600, GRAVITY = 0x40, TOP_FALL = 0xC00 };
enum { WIDTH = 896, HEIGHT = 416, WALL = 16, LEDGE_Y = 120, LEDGE_END = 288, DROP = 256, HALF_HEIGHT = 16 };
enum { HALF_SPAN = 192, RADIUS = 104, PATH_LENGTH = 1024 };
enum { AIRBORNE = 2, ON_OBJECT = 8, IN_TUBE = 0x42, MIRRORED = 1 };

typedef struct {
    int32_t x, y;
    uint8_t status, control;
    int16_t x_speed, y_speed, ground_speed;
    uint8_t frame, draw_flags;
} Player;

typedef struct {
    int32_t progress;
    bool is_below;
    int y_shift;
} Ride;

typedef struct {
    int16_t x, y;
    uint8_t status;
    Ride rides[2];
} Tube;

typedef struct {
    bool left, right, b, start;
} Pad;

static struct {
    Player players[2];
    Tube tubes[2];
    int16_t camera[2];
    uint8_t loaded_frames[2];
    Pad last_pads[2];
} game;

static int clamp(int value, int low, int high) { return value < low ? low : value > high ? high : value; }

static int pixels(int32_t position) { return position >> 16; }

/* The original writes a position's upper word alone, so the fraction stays. */
static int32_t with_pixels(int32_t position, int whole) { return whole * PIXEL + (position & 0xFFFF); }

/* Sine_Table, with its two odd entries. */
static int sine(int angle) {
    static const int16_t quarter[65] = {
        0,   6,   12,  18,  25,  31,  37,  43,  49,  56,  62,  68,  74,  80,  86,  92,  97,
        103, 109, 115, 120, 126, 131, 136, 142, 147, 152, 157, 162, 167, 171, 176, 181, 185,
        189, 193, 197, 201, 205, 209, 212, 216, 219, 222, 225, 228, 231, 234, 236, 238, 241,
        243, 244, 246, 248, 249, 251, 252, 253, 254, 254, 255, 255, 255, 256,
    };
    int half = angle % 128, size = quarter[half <= 64 ? half : 128 - half];
    return angle == 147 || angle == 237 ? -117 : angle < 128 ? size : -size;
}

/* Load_Player_Art. Returns whether it loaded any, in which case the original has overwritten d6. */
static bool show_frame(Player *player, int frame) {
    uint8_t *loaded = &game.loaded_frames[player - game.players];
    bool is_new = *loaded != frame;
    *loaded = player->frame = (uint8_t)frame;
    return is_new;
}

/* Player_Steer */
static int16_t steer(int speed, Pad pad) {
    int push = pad.right ? ACCELERATION : pad.left ? -ACCELERATION : -clamp(speed, -FRICTION, FRICTION);
    return (int16_t)clamp(speed + push, -TOP_SPEED, TOP_SPEED);
}

/* Player_Move */
static void move(Player *player) {
    player->x += player->x_speed * 256;
    int inside = clamp(pixels(player->x), WALL, WIDTH - WALL);
    if (inside != pixels(player->x)) {
        player->x = with_pixels(player->x, inside);
        player->x_speed = player->ground_speed = 0;
    }
    if (player->status & AIRBORNE) {
        player->y_speed += GRAVITY;
        player->y += player->y_speed * 256;
    }
}

/* Player_Find_Floor */
static void find_floor(Player *player) {
    bool is_over_ledge = pixels(player->x) <= LEDGE_END && pixels(player->y) <= LEDGE_Y;
    int standing = LEDGE_Y - HALF_HEIGHT + (is_over_ledge ? 0 : DROP), height = standing - pixels(player->y);
    if (player->status & AIRBORNE) {
        if (height > 0 || player->y_speed < 0) return;
        player->status &= ~AIRBORNE;
        player->ground_speed = player->x_speed;
    } else if (player->status & ON_OBJECT) {
        return;
    } else if (height > 8) {
        player->status |= AIRBORNE;
        return;
    }
    player->y = with_pixels(player->y, standing);
    player->y_speed = 0;
}

/* Player_Update and Player_Animate */
static void update_player(Player *player, Pad pad, bool jumps) {
    if (player->status & AIRBORNE) {
        player->x_speed = steer(player->x_speed, pad);
    } else {
        player->x_speed = player->ground_speed = steer(player->ground_speed, pad);
        if (jumps) {
            player->status |= AIRBORNE;
            player->y_speed = -JUMP_SPEED;
        }
    }
    move(player);
    find_floor(player);
    if (player->control == IN_TUBE) return;
    if (player->x_speed) player->draw_flags = player->x_speed < 0;
    int running = 2 + (pixels(player->x) >> 4 & 1);
    show_frame(player, player->status & AIRBORNE ? 4 : player->x_speed ? running : 1);
}

/* Tube_Can_Hold */
static bool can_hold(const Player *player) {
    return !(player->status & AIRBORNE) && abs(player->ground_speed) >= TUBE_SPEED;
}

/* Tube_Release */
static void release(Tube *tube, Player *player, int bit) {
    player->control = 0;
    player->status &= ~ON_OBJECT;
    tube->status &= ~(1 << bit);
}

/* Tube_Straight */
static bool run_straight(const Tube *tube, Player *player, const Ride *ride, int along) {
    static const uint8_t frames[12] = {0x49, 0x54, 0x53, 0x52, 0x53, 0x52, 0x53, 0x52, 0x53, 0x52, 0x54, 0x49};
    int segment = along / 32, dip = segment == 0 || segment == 11 ? 4 : 0;
    player->y = with_pixels(player->y, tube->y + ride->y_shift + 19 - HALF_HEIGHT + dip);
    return show_frame(player, frames[segment]);
}

static bool carry(Tube *tube, Player *player, Ride *ride, int bit);

/* Tube_Helix */
static bool run_helix(Tube *tube, Player *player, Ride *ride, int bit) {
    ride->progress += player->ground_speed * 256;
    int along = pixels(ride->progress);
    if (along < 0 || along >= PATH_LENGTH) {
        *ride = (Ride){.is_below = along > 0, .y_shift = along > 0 ? DROP : -DROP};
        player->draw_flags = along < 0;
        return carry(tube, player, ride, bit);
    }
    int angle = along / 2 % 256;
    int x = tube->x + (sine(angle) * RADIUS >> 8), y = tube->y + ride->y_shift + along / 4;
    player->x_speed = (int16_t)((x - pixels(player->x)) * 256);
    player->y_speed = (int16_t)((y - pixels(player->y)) * 256);
    player->x = with_pixels(player->x, x);
    player->y = with_pixels(player->y, y);
    int facing = player->ground_speed < 0 ? -angle & 255 : angle;
    return show_frame(player, 0x6C + (facing / 22 + 4) % 12);
}

/* Tube_Carry. Like the others that may reach show_frame, it returns whether art was loaded. */
static bool carry(Tube *tube, Player *player, Ride *ride, int bit) {
    if (!can_hold(player)) {
        player->x_speed >>= 1;
        player->status |= AIRBORNE;
        release(tube, player, bit);
        return false;
    }
    if (ride->progress) return run_helix(tube, player, ride, bit);
    int offset = pixels(player->x) - tube->x;
    if (offset < -HALF_SPAN || offset >= HALF_SPAN) {
        release(tube, player, bit);
        return false;
    }
    if (!(player->status & ON_OBJECT)) return false;
    if (!ride->is_below && offset >= 0 && player->ground_speed >= 0) {
        ride->progress = offset * PIXEL;
        player->draw_flags = 3;
    } else if (ride->is_below && offset < 0 && player->ground_speed < 0) {
        ride->progress = (offset + PATH_LENGTH) * PIXEL;
        ride->y_shift = -DROP;
        player->draw_flags = 0;
    } else {
        return run_straight(tube, player, ride, offset + HALF_SPAN);
    }
    return run_helix(tube, player, ride, bit);
}

/* Tube_Handle_Player and Tube_Enter */
static bool handle_player(Tube *tube, int index, int bit) {
    Player *player = &game.players[index];
    Ride *ride = &tube->rides[index];
    if (tube->status >> bit & 1) return carry(tube, player, ride, bit);
    bool goes_left = player->x_speed < 0;
    int offset = pixels(player->x) - tube->x, below = pixels(player->y) - tube->y;
    int depth = HALF_SPAN + (goes_left ? -offset : offset);
    bool is_at_mouth = below >= -16 && below < 16 && depth >= 0 && depth <= 16;
    if (player->control || !can_hold(player) || !is_at_mouth || goes_left != (tube->status & MIRRORED)) return false;
    *ride = (Ride){.is_below = goes_left};
    player->y_speed = 0;
    player->ground_speed = player->x_speed;
    player->status |= ON_OBJECT;
    player->control = IN_TUBE;
    tube->status |= 1 << bit;
    return carry(tube, player, ride, bit);
}

/* Tube_Update, with the original's own fault: loading player 1's art makes player 2's bit 1, and not 4. */
static void update_tube(Tube *tube) { handle_player(tube, 1, handle_player(tube, 0, 3) ? 1 : 4); }

/* Level_Start */
static void start_level(void) {
    for (int i = 0; i < 2; i++) {
        game.players[i] = (Player){.x = (72 - 32 * i) * PIXEL, .y = (LEDGE_Y - HALF_HEIGHT) * PIXEL};
        game.tubes[i] = (Tube){.x = 448, .y = (int16_t)(LEDGE_Y - 19 + DROP * i), .status = i ? MIRRORED : 0};
    }
}

/* Main_Loop and Camera_Follow */
static void play_tick(const Pad pads[2]) {
    if (pads[0].start && !game.last_pads[0].start) start_level();
    for (int i = 0; i < 2; i++) update_player(&game.players[i], pads[i], pads[i].b && !game.last_pads[i].b);
    for (int i = 0; i < 2; i++) update_tube(&game.tubes[i]);
    for (int i = 0; i < 2; i++) game.last_pads[i] = pads[i];
    int wanted_y = clamp(pixels(game.players[0].y) - 112, 0, HEIGHT - 224);
    game.camera[0] = (int16_t)clamp(pixels(game.players[0].x) - 160, 0, WIDTH - 320);
    game.camera[1] += clamp(wanted_y - game.camera[1], -8, 8);
}

static Pad read_pad(const sameframe_port *port, int index) {
    return (Pad){sameframe_held(port, index, "left"), sameframe_held(port, index, "right"),
                 sameframe_held(port, index, "b"), sameframe_held(port, index, "start")};
}

int main(void) {
    static const sameframe_part player[] = {
        SAMEFRAME_MEMBER(Player, x),          SAMEFRAME_MEMBER(Player, y),
        SAMEFRAME_MEMBER(Player, status),     SAMEFRAME_MEMBER(Player, control),
        SAMEFRAME_MEMBER(Player, x_speed),    SAMEFRAME_MEMBER(Player, y_speed),
        SAMEFRAME_MEMBER(Player, frame),      SAMEFRAME_MEMBER(Player, ground_speed),
        SAMEFRAME_MEMBER(Player, draw_flags),
    };
    static const sameframe_part tube[] = {
        SAMEFRAME_MEMBER(Tube, x), SAMEFRAME_MEMBER(Tube, y), SAMEFRAME_MEMBER(Tube, status),
    };
    sameframe_port port = SAMEFRAME_PORT;
    SAMEFRAME_STRUCTS(&port, "players", game.players, 2, player);
    SAMEFRAME_STRUCTS(&port, "tubes", game.tubes, 2, tube);
    SAMEFRAME_NUMBERS(&port, "camera", game.camera, 2);
    sameframe_state(&port, &game, sizeof game);
    start_level();
    while (sameframe_next(&port)) {
        if (sameframe_is_step(&port)) play_tick((Pad[]){read_pad(&port, 0), read_pad(&port, 1)});
    }
    return 0;
}
