/* Fixed-point vectors, angles and poses. 4096 is 1, and also a full turn. y grows downward. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define INLINE static inline __attribute__((always_inline))
#define ONE 4096

typedef union {
    struct { int x, y, z; };
    int axis[3];
} Vec;

typedef union {
    short m[3][3];
    int words[5];
} Matrix;

typedef struct {
    Vec position;
    int heading, pitch, roll;
    Matrix inward, outward;
} Pose;

/* Worked out by generate.py. */
extern const short sine_table[1025], arcsine_table[4097], arctangent_table[1025], inverse_roots[192];

INLINE int min(int a, int b) { return a < b ? a : b; }
INLINE int max(int a, int b) { return a > b ? a : b; }
INLINE int clamp(int value, int low, int high) { return min(max(value, low), high); }
INLINE int magnitude(int value) { return value < 0 ? -value : value; }
INLINE int sign(int value) { return (value > 0) - (value < 0); }

INLINE Vec vec(int x, int y, int z) { return (Vec){{x, y, z}}; }
INLINE Vec add(Vec a, Vec b) { return vec(a.x + b.x, a.y + b.y, a.z + b.z); }
INLINE Vec sub(Vec a, Vec b) { return vec(a.x - b.x, a.y - b.y, a.z - b.z); }
INLINE Vec times(Vec v, int n) { return vec(v.x * n, v.y * n, v.z * n); }
INLINE Vec ratio(Vec v, int n, int d) { return vec(v.x * n / d, v.y * n / d, v.z * n / d); }
INLINE Vec at_height(Vec v, int y) { return vec(v.x, y, v.z); }
INLINE Vec flat(Vec v) { return at_height(v, 0); }
INLINE Vec lowered(Vec v, int distance) { return at_height(v, v.y + distance); }
INLINE bool is_zero(Vec v) { return !(v.x | v.y | v.z); }
INLINE int dot(Vec a, Vec b) { return a.x * b.x / ONE + a.y * b.y / ONE + a.z * b.z / ONE; }

/* Whether the length, rounded down, is at most `radius`. */
INLINE bool within(Vec v, int radius)
{
    long long squares = (long long)v.x * v.x + (long long)v.y * v.y + (long long)v.z * v.z;
    return squares < (long long)(radius + 1) * (radius + 1);
}

int sine(int angle);
INLINE int cosine(int angle) { return sine(angle + 1024); }
int arcsine(int value);
int arctangent(int y, int x);
int folded(int angle);
int turned_towards(int heading, int target, int rate);

int length(Vec v);
Vec unit(Vec v);
INLINE Vec scale(Vec v, int n) { return ratio(unit(v), n, ONE); }
Vec apply(const Matrix *matrix, int x, int y, int z);

INLINE Vec inward(const Pose *pose, Vec v) { return apply(&pose->inward, v.x, v.y, v.z); }
INLINE Vec outward(const Pose *pose, Vec v) { return apply(&pose->outward, v.x, v.y, v.z); }
INLINE Vec to_body(const Pose *pose, Vec point) { return inward(pose, sub(point, pose->position)); }
INLINE Vec to_world(const Pose *pose, Vec point) { return add(pose->position, outward(pose, point)); }
INLINE Vec way_of(const Pose *pose) { return outward(pose, vec(0, 0, ONE)); }

void build_matrices(Pose *pose);
void face(Pose *upright, int heading);
void angles_from_matrix(Pose *pose, const int m[9]);
void angles_from_quaternion(Pose *pose, const int q[4]);
