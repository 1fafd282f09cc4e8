/* Vectors and matrices on the GTE, and trigonometry from tables. */
#include "maths.h"
#include "gte.h"

int sine(int angle)
{
    int step = angle & 1023;
    int size = sine_table[angle & 1024 ? 1024 - step : step];
    return angle & 2048 ? -size : size;
}

int arcsine(int value)
{
    return sign(value) * arcsine_table[min(magnitude(value), ONE)];
}

int arctangent(int y, int x)
{
    int rise = magnitude(y), run = magnitude(x), angle = 0;
    if (rise < run)
        angle = arctangent_table[rise * 1024 / run];
    else if (rise)
        angle = 1024 - arctangent_table[run * 1024 / rise];
    if (x < 0)
        angle = 2048 - angle;
    return y < 0 ? -angle : angle;
}

int folded(int angle)
{
    angle %= 4096;
    return angle > 2048 ? angle - 4096 : angle < -2048 ? angle + 4096 : angle;
}

int turned_towards(int heading, int target, int rate)
{
    return (heading + clamp(folded(target - heading), -rate, rate)) & 4095;
}

INLINE void load_ir(Vec v)
{
    gte_set(IR1, v.x);
    gte_set(IR2, v.y);
    gte_set(IR3, v.z);
}

INLINE Vec read_mac(void)
{
    return vec(gte_get(MAC1), gte_get(MAC2), gte_get(MAC3));
}

INLINE int sum_of_squares(Vec v)
{
    load_ir(v);
    gte_run(SQR);
    Vec squares = read_mac();
    return squares.x + squares.y + squares.z;
}

/* The greatest e with 4^e <= n. */
INLINE int exponent_of(int n)
{
    gte_set(LZCS, n);
    gte_settle();
    return (31 - gte_get(LZCR)) / 2;
}

int length(Vec v)
{
    int rest = sum_of_squares(v), root = 0;
    if (!rest)
        return 0;
    for (int bit = 1 << 2 * exponent_of(rest); bit; bit >>= 2) {
        int trial = root + bit;
        root >>= 1;
        if (rest >= trial) {
            rest -= trial;
            root += bit;
        }
    }
    return root;
}

Vec unit(Vec v)
{
    int squares = sum_of_squares(v);
    if (!squares)
        return v;
    int exponent = exponent_of(squares);
    int top_bits = exponent >= 3 ? squares >> (2 * exponent - 6) : squares << (6 - 2 * exponent);
    gte_set(IR0, (int)inverse_roots[top_bits - 64]);
    load_ir(v);
    gte_run(GPF);
    Vec scaled = read_mac();
    return vec(scaled.x >> exponent, scaled.y >> exponent, scaled.z >> exponent);
}

/* No vector in this game needs more than the GTE's 16 bits. */
Vec apply(const Matrix *matrix, int x, int y, int z)
{
    gte_load_matrix(ROTATION, matrix);
    load_ir(vec(x, y, z));
    gte_run(MVMVA | SF | FROM_IR | NO_TRANSLATION);
    return read_mac();
}

INLINE Vec cross(Vec a, Vec b)
{
    gte_control(ROTATION + 0, a.x);
    gte_control(ROTATION + 2, a.y);
    gte_control(ROTATION + 4, a.z);
    load_ir(b);
    gte_run(OP | SF);
    return read_mac();
}

INLINE void store_row(short row[3], Vec v)
{
    row[0] = v.x;
    row[1] = v.y;
    row[2] = v.z;
}

/* Makes a rotation from its first two rows. */
static void tidy(Matrix *matrix, Vec first, Vec second)
{
    Vec third = cross(first, second);
    store_row(matrix->m[0], unit(cross(second, third)));
    store_row(matrix->m[1], unit(second));
    store_row(matrix->m[2], unit(third));
}

INLINE int mul(int a, int b) { return a * b / ONE; }

void build_matrices(Pose *pose)
{
    int sa = sine(pose->heading), ca = cosine(pose->heading);
    int sb = sine(pose->pitch), cb = cosine(pose->pitch);
    int sc = sine(pose->roll), cc = cosine(pose->roll);
    Vec across = vec(mul(cc, ca) + mul(mul(sc, sa), sb), mul(sc, cb), mul(mul(sc, ca), sb) - mul(cc, sa));
    Vec upright = vec(mul(mul(cc, sa), sb) - mul(sc, ca), mul(cc, cb), mul(sc, sa) + mul(mul(cc, ca), sb));
    tidy(&pose->inward, across, upright);
    tidy(&pose->outward, vec(across.x, upright.x, mul(cb, sa)), vec(across.y, upright.y, -sb));
}

/* Turns a pose that only ever has a heading, and whose matrices may not have been built yet. */
void face(Pose *upright, int heading)
{
    if (upright->heading != heading || !upright->inward.m[1][1]) {
        upright->heading = heading;
        build_matrices(upright);
    }
}

void angles_from_matrix(Pose *pose, const int m[9])
{
    int level = length(vec(m[2], 0, m[8]));
    pose->pitch = arctangent(-m[5], level);
    pose->heading = level < 8 ? arctangent(-m[6], m[0]) : arctangent(m[2], m[8]);
    pose->roll = level < 8 ? 0 : arctangent(m[3], m[4]);
}

INLINE int twice(int a, int b) { return a * b / (ONE / 2); }

void angles_from_quaternion(Pose *pose, const int q[4])
{
    int x = q[0], y = q[1], z = q[2], w = q[3];
    int m[9] = {
        ONE - twice(y, y) - twice(z, z), twice(x, y) - twice(z, w), twice(x, z) + twice(y, w),
        twice(x, y) + twice(z, w), ONE - twice(x, x) - twice(z, z), twice(y, z) - twice(x, w),
        twice(x, z) - twice(y, w), twice(y, z) + twice(x, w), ONE - twice(x, x) - twice(y, y),
    };
    angles_from_matrix(pose, m);
}
