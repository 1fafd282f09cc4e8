/* Camera shake. z is up, and a turn is 65536. */
#include "game.h"

typedef struct { int amplitude, period, time, rotating; u16 angle; } Slot;
typedef struct {
    Slot slots[8];
    float force, offset;
    int period, rotating;
    u16 angle;
    short phase;
} Shake;

Shake areaShake, townShake;
const int shakeAmplitudes[3] = { 10, 20, 30 }, shakePeriods[3] = { 8, 6, 4 };

/* The console's product can depend on the order of its factors, which the compiler would swap. */
#define MUL(a, b) ({ float product_; __asm__("mul.s %0, %1, %2" : "=f"(product_) : "f"(a), "f"(b)); product_; })

/* 2 pi / 65536 and 0.2, spelled exactly: for this processor GCC cuts constants short. */
#define RADIANS_PER_UNIT 0x1.921fb6p-14f
#define DAMPING 0x1.99999ap-3f

static float squareRoot(float value)
{
    /* The assembler puts the operand in fs and the console reads ft: with $f0, both are 0. */
    register float f0 __asm__("$f0") = value;
    __asm__("sqrt.s %0, %0" : "+f"(f0));
    return f0;
}

static float sine(short angle)
{
    static const int divisors[5] = { 110, 72, 42, 20, 6 };
    int folded = angle > 0x4000 ? 0x8000 - angle : angle < -0x4000 ? -0x8000 - angle : angle;
    float x = MUL((float)folded, RADIANS_PER_UNIT), square = MUL(x, x), sum = 1;
    for (int i = 0; i < 5; i++)
        sum = 1 - MUL(square, sum) / divisors[i];
    return MUL(x, sum);
}

static Slot *findSlot(Shake *shake, int amplitude, int time)
{
    Slot *free = 0;
    for (Slot *slot = shake->slots; slot < shake->slots + 8; slot++) {
        if (!slot->time)
            free = free ? free : slot;
        else if (amplitude < slot->amplitude && time < slot->time)
            return 0;
        else if (amplitude >= slot->amplitude && time >= slot->time)
            return slot;
    }
    return free;
}

void cameraShake(int power, int cycle, int time, int direction)
{
    Slot *slot = findSlot(town == NO_TOWN ? &areaShake : &townShake, shakeAmplitudes[power], time);
    if (!slot)
        return;
    slot->amplitude = shakeAmplitudes[power];
    slot->period = shakePeriods[cycle];
    slot->time = time;
    slot->rotating = direction == 2;
    slot->angle = direction == 2 ? (rand() & 0x1f0) << 7 : direction * 0x4000;
}

static void advanceShake(Shake *shake)
{
    Slot *strongest = 0;
    for (Slot *slot = shake->slots; slot < shake->slots + 8; slot++) {
        if (!slot->time)
            continue;
        slot->time--;
        if (!strongest || slot->amplitude > strongest->amplitude)
            strongest = slot;
    }
    if (strongest && strongest->amplitude > shake->force) {
        shake->force = strongest->amplitude;
        shake->period = strongest->period;
        shake->angle = strongest->angle;
        shake->rotating = strongest->rotating;
    }
    if (strongest && shake->rotating)
        shake->angle = strongest->angle += 0x1000;

    short before = shake->phase;
    if (shake->period)
        shake->phase += 65536 / shake->period;
    shake->offset = MUL(shake->force, sine(shake->phase));
    if ((before < 0) != (shake->phase < 0))
        shake->force = MUL(shake->force, DAMPING);
    if (shake->force < 1)
        shake->force = shake->phase = 0;
}

static void applyShake(const Shake *shake, View *view)
{
    float d[3], swing[3];
    for (int i = 0; i < 3; i++)
        d[i] = view->target[i] - view->eye[i];
    float levelSquared = MUL(d[0], d[0]) + MUL(d[1], d[1]), level = squareRoot(levelSquared);
    float half = MUL(0.5f, shake->offset), sideways = MUL(half, sine(shake->angle));
    swing[0] = MUL(sideways, level == 0 ? 1 : -d[1] / level);
    swing[1] = MUL(sideways, level == 0 ? 0 : d[0] / level);
    swing[2] = MUL(half, sine(shake->angle + 0x4000));
    float reach = squareRoot(levelSquared + MUL(d[2], d[2])) / 280;
    reach = 1 + (reach < 1 ? reach : 1);
    for (int i = 0; i < 3; i++) {
        view->eye[i] += swing[i];
        view->target[i] += MUL(swing[i], reach);
    }
}

void runCamera(int number, const View *stored, View *shown)
{
    Shake *shake = town == NO_TOWN ? &areaShake : &townShake;
    advanceShake(shake);
    *shown = *stored;
    if (number == 1)
        applyShake(shake, shown);
}
