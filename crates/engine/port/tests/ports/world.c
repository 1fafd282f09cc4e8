/* A port with every kind of field. world.rs has the same game in Rust. */
#include "sameframe.h"

typedef struct {
    int16_t x, y;
} Point;

typedef struct {
    uint8_t id;
    const char *unshared;
    Point at, trail[2];
    float spin;
    int8_t cells[2][2];
    uint64_t tags[1];
} Toy;

static const sameframe_part point[] = {SAMEFRAME_MEMBER(Point, x), SAMEFRAME_MEMBER(Point, y)};
static const sameframe_part toy[] = {
    SAMEFRAME_MEMBER(Toy, id),
    SAMEFRAME_MEMBER_STRUCT(Toy, at, "at", point),
    SAMEFRAME_MEMBER_STRUCTS(Toy, trail, "trail", point),
    SAMEFRAME_MEMBER_AS(Toy, spin, "turn"),
    SAMEFRAME_MEMBER_GRID(Toy, cells, "cells"),
    SAMEFRAME_MEMBER_ARRAY(Toy, tags, "tags"),
};

static struct {
    Toy toys[3];
    uint8_t ram[5000];
    struct {
        uint8_t a, b;
        uint16_t c;
        uint32_t d;
    } records[40];
    uint32_t screen[3][24];
    int32_t clock;
} world;

int score, doubled;

static void push(Toy *it, int by) {
    it->at.x = (int16_t)(it->at.x + by); /* the write of push */
}

static void play(int tick, int is_right) {
    Toy *it = &world.toys[tick % 3];
    push(it, is_right ? 2 : 0);
    push(it, -world.clock);
    it->id = 200;
    it->trail[1].y = (int16_t)-tick;
    it->spin += 0.25f;
    it->cells[1][0] = -3;
    it->tags[0] = ~(uint64_t)0;
    memset(world.ram + tick * 37 % 4900, tick, (size_t)(tick % 100)); /* the write of memset */
    world.records[tick % 40].b = 0x11;
    world.records[tick % 40].c = (uint16_t)(0x2200 + tick); /* the write of c */
    world.records[tick % 40].d = 0x44556677;
    world.screen[tick % 3][tick % 20] = (uint32_t)tick * 0x01020300u | 0xFF;
    score += tick; /* the write of score */
    doubled = tick;
}

int main(int count, char **arguments) {
    const char *mode = count > 1 ? arguments[1] : "";
    sameframe_port port = SAMEFRAME_PORT;
    SAMEFRAME_STRUCTS(&port, "toys", world.toys, 3, toy);
    SAMEFRAME_NUMBER(&port, "clock", world.clock);
    sameframe_bytes(&port, "ram", world.ram, sizeof world.ram);
    sameframe_big_endian(&port, "records", world.records, sizeof world.records, "1124");
    if (!strcmp(mode, "blocks")) {
        sameframe_state(&port, &world, sizeof world);
        sameframe_state(&port, &score, sizeof score);
    }
    while (sameframe_next(&port)) {
        if (!sameframe_is_step(&port)) continue;
        int tick = (int)sameframe_tick(&port);
        if (sameframe_held(&port, 1, "start")) abort();
        play(tick, sameframe_held(&port, 0, "right"));
        if (!strcmp(mode, "random")) score += (int)getpid();
        /* It is absent now and then, and changes size. */
        sameframe_picture(&port, "screen", tick % 11 ? world.screen : NULL, tick % 16 ? 20 : 10, 3, sizeof *world.screen,
                          SAMEFRAME_RGBX8888);
        sameframe_field(&port, "score", score);
        sameframe_field(&port, "doubled", 2 * doubled);
    }
    return 0;
}
