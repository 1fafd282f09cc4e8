/* A port of samples/shop, for its strings, floats and bytes, borrowing, and calls with no signature. */

#include "sameframe.h"

static const struct {
    const char *name;
    int price;
} stock[4] = {{"Herb", 10}, {"Rope", 45}, {"Lamp", 120}, {"Key", 300}};

/* The start of the PS2's memory, for the functions that are only decompiled so far. */
static unsigned char memory[0x101000];

static struct {
    int frame, cursor, gold, bag[4];
    float alpha;
} shop = {0, 0, 1000, {0, 0, 0, 0}, 0};

static unsigned char checksum(const unsigned char *bytes, size_t length) {
    unsigned sum = 0;
    while (length--) sum = sum * 3 + *bytes++;
    return (unsigned char)sum;
}

static void step(sameframe_port *port) {
    char line[32];
    shop.alpha += (1 - shop.alpha) / 2;
    if (++shop.frame % 4 == 0) {
        shop.cursor = (shop.cursor + 1) % 4;
    } else {
        long long owned = shop.bag[shop.cursor]++;
        shop.gold -= stock[shop.cursor].price * (100 - (int)sameframe_borrow(port, "discount", &owned, 1)) / 100;
    }
    snprintf(line, sizeof line, "%s x%d", stock[shop.cursor].name, shop.bag[shop.cursor]);
    sameframe_event(port, "list", NULL, 0);
    sameframe_event_text(port, line);
    sameframe_event_f32(port, shop.alpha);

    unsigned char packet[3] = {(unsigned char)shop.frame, (unsigned char)shop.cursor, 0};
    packet[2] = checksum(packet, 2);
    sameframe_event(port, "sendPacket", NULL, 0);
    sameframe_event_bytes(port, packet, 3);
    sameframe_field(port, "gold", shop.gold);
}

/* As it was decompiled: `out` and `name` are the original's pointers. */
static long long format_count(size_t out, size_t name, long long count) {
    char line[64];
    int length = snprintf(line, sizeof line, "%.40s x%d", (const char *)memory + name, (int)(count < 9 ? count : 9));
    memcpy(memory + out, line, (size_t)length + 1);
    return length;
}

int main(void) {
    sameframe_port port = SAMEFRAME_PORT;
    /* The program's own page, and the top of the stack, which is kept in our first page. */
    sameframe_memory(&port, 0x100000, memory + 0x100000, 0x1000);
    sameframe_memory(&port, 0x1fff000, memory, 0x1000);
    while (sameframe_next(&port)) {
        unsigned char bytes[64];
        if (sameframe_is_step(&port)) {
            step(&port);
        } else if (sameframe_is_call(&port, "itemName")) {
            sameframe_result_text(&port, stock[sameframe_integer(sameframe_argument(&port, 0)) & 3].name);
        } else if (sameframe_is_call(&port, "easeIn")) {
            sameframe_result_f32(&port, (1 + (float)sameframe_real(sameframe_argument(&port, 0))) / 2);
        } else if (sameframe_is_call(&port, "checksum")) {
            sameframe_result(&port, checksum(bytes, sameframe_copy(sameframe_argument(&port, 0), bytes, sizeof bytes)));
        } else if (sameframe_is_call(&port, "formatCount")) {
            size_t out = (size_t)sameframe_register(&port, "a0") - 0x1fff000, name = (size_t)sameframe_register(&port, "a1");
            sameframe_result(&port, format_count(out, name, sameframe_register(&port, "a2")));
        }
    }
    return 0;
}
