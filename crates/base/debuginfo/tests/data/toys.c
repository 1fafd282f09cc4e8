/* The tests read `toys` and `packed` through their debug types, and expect the values below. */
typedef struct { short x, y; } Vec;
typedef enum Mood { SAD = -1, CALM, HAPPY = 200 } Mood;

struct Toy {
    unsigned char id;
    Vec pos;
    unsigned visible : 1;
    int lean : 5;
    unsigned timer : 11;
    signed char tilt : 3;
    Mood mood;
    short cells[2][3];
    union { unsigned long word; unsigned char bytes[4]; };
    const volatile float speed;
    long long score;
    struct Toy *next;
    struct Unseen *unseen;
    void (*think)(struct Toy *);
    double weight;
    char tail[];
};

struct __attribute__((packed)) Packed { unsigned char a : 6; int wide : 12; unsigned short b; };
typedef struct Unseen Unseen;
typedef struct { int id; Vec path[3]; } Route;

struct Toy toy = {
    7, { -2, 300 }, 1, -9, 1234, -3, HAPPY, { { 1, 2, 3 }, { 4, 5, -6 } }, { 0x11111111 },
    1.5f, -5000000000LL, (struct Toy *)0x1234, 0, 0, 2.0,
};
struct Packed packed = { 33, -1000, 0xBEEF };
Route routes[4] = { { 1 } };
Unseen *unseen;
const unsigned sizes[] = { sizeof(struct Toy), sizeof(struct Packed), sizeof routes };

/* Defined in assembly, as a decompilation's data is. */
extern Vec spawns[];
__asm__(".data\n.globl spawns\n.type spawns,@object\n.size spawns,12\nspawns: .fill 12\n.text");

int start(void) {
    static Vec last;
    last.y = spawns[1].x;
    return last.x++;
}
