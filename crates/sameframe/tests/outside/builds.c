/* A small game, for two builds to be checked against each other. -DWRONG=N alters the Nth function. */

#define OFF(n) (WRONG == n)

struct Ball { short x, y, dx, dy; unsigned char bounces; struct Ball *next; };
struct Box { int left, right; };

struct Ball balls[5], *first;
unsigned seed, score;
char digits[12];
static const short pushes[8] = { 3, -2, 5, -7, 1, 9, -4, 6 };

unsigned draw(void) { seed += 77; seed ^= seed << 13; seed ^= seed >> (17 + OFF(1)); seed ^= seed << 5; return seed >> 8; }
int clamp(int value, int low, int high) { return value < low ? low : value > high ? high - OFF(2) : value; }
short push(unsigned index) { return pushes[(index + OFF(3)) & 7]; }
void bounds(struct Box *out, int tick) { out->left = -20 - (tick & 3); out->right = 20 + OFF(4); }
int sum(int a, int b, int c, int d, int e, int f) { return a + b + c + d + e + (OFF(5) ? -f : f); }
int ones(unsigned bits) { return bits ? (bits & 1) + ones(bits >> (1 + OFF(6))) : 0; }

void move(struct Ball *ball, const struct Box *box)
{
    int x = ball->x + ball->dx;
    ball->x = clamp(x, box->left, box->right);
    ball->y += ball->dy;
    if (ball->x != x) {
        ball->dx = -ball->dx;
        ball->bounces += 1 + OFF(7);
    }
}

void spawn(struct Ball *ball)
{
    ball->dx = push(draw());
    ball->dy = push(draw()) + OFF(8);
    ball->next = first;
    first = ball;
}

int total(const struct Ball *ball)
{
    int all = OFF(9);
    for (; ball; ball = ball->next)
        all += sum(ball->x, ball->y, ball->dx, ball->dy, 1, ball->bounces);
    return all;
}

void print(char *to, unsigned value)
{
    for (int place = 28; place >= 0; place -= 4)
        *to++ = "0123456789abcdef"[value >> place & 15];
    *to = OFF(10);
}

int react(int kind, int amount)
{
    switch (kind & 7) {
    case 0: return amount + 1;
    case 1: return amount << 2;
    case 2: return amount ^ 0x55;
    case 3: return -amount - OFF(11);
    case 4: return ones(amount & 0xfff);
    case 5: return amount >> 1;
    default: return 0;
    }
}

void step(int tick)
{
    struct Box box;
    if (tick <= 5)
        spawn(&balls[tick - 1]);
    bounds(&box, tick);
    for (struct Ball *ball = first; ball; ball = ball->next)
        move(ball, &box);
    score += react(tick, total(first)) + OFF(12);
    print(digits, score);
}

void _start(void) { for (;;); }

#ifdef __m68k__
__asm__(".section .vectors, \"a\"\n.long 0xfffe00, _start\n.org 0x100\n.ascii \"SEGA MEGA DRIVE \"\n.org 0x200\n.text");
#endif
