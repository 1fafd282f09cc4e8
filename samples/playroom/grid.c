/* The level's cells, and segments through them. */
#include "game.h"

extern const Tile solid_tile;

INLINE const Tile *tile_at(Vec point)
{
    unsigned column = point.x >> 10, row = point.z >> 10;
    bool inside = column < (unsigned)level.columns && row < (unsigned)level.rows;
    return inside ? level.cells[row * level.columns + column] : &solid_tile;
}

/* Zero or more east of the diagonal, for a point measured from the cell's corner. */
INLINE int eastness(const Tile *tile, int x, int z)
{
    return x + tile->diagonal * (z - CELL / 2) - CELL / 2;
}

INLINE int half_at(const Tile *tile, Vec point)
{
    return eastness(tile, point.x & 1023, point.z & 1023) >= 0 ? EAST_HALF : WEST_HALF;
}

INLINE const Span *span_in(const Tile *tile, int half, Vec point)
{
    for (const Span *span = tile->spans; span < tile->spans + tile->count; span++)
        if (span->halves & half && span->ceiling <= point.y && point.y <= floor_under(span, point))
            return span;
    return NULL;
}

const Span *span_at(Vec point)
{
    const Tile *tile = tile_at(point);
    return span_in(tile, half_at(tile, point), point);
}

/* The span that holds the point, or else the nearest one above it. */
const Span *span_near(Vec point)
{
    const Tile *tile = tile_at(point);
    const Span *best = NULL;
    for (const Span *span = tile->spans; span < tile->spans + tile->count; span++)
        if (span->halves & half_at(tile, point) && span->ceiling <= point.y && (!best || span->ceiling > best->ceiling))
            best = span;
    return best;
}

INLINE Vec along(Vec from, Vec delta, int fraction)
{
    return add(from, ratio(delta, fraction, ONE));
}

INLINE Vec held_to_cell(Vec point, Vec corner)
{
    return vec(clamp(point.x, corner.x, corner.x + CELL - 1), point.y, clamp(point.z, corner.z, corner.z + CELL - 1));
}

enum { NEVER = 1 << 30 };

INLINE int fraction_of(int gap, int extent)
{
    return extent > 0 && gap <= extent ? gap * ONE / extent : NEVER;
}

INLINE int fraction_to_side(int start, int extent)
{
    return fraction_of(extent > 0 ? CELL - start : start + 1, magnitude(extent));
}

/* Where a piece of a segment passes a plane, from how far beyond it each end is. */
INLINE int crossing(int entered, int left, int before, int after)
{
    before = min(before, 0);
    return entered + (left - entered) * -before / (after - before);
}

bool cast_at_grid(Vec from, Vec to, Hit *hit)
{
    Vec delta = sub(to, from), corner = vec(from.x & -CELL, 0, from.z & -CELL), entry = from;
    const Tile *tile = tile_at(from);
    int half = half_at(tile, from), entered = 0;
    const Span *span = span_in(tile, half, from);
    if (!span)
        return false;
    for (;;) {
        int x = from.x - corner.x, z = from.z - corner.z, eastward = half == EAST_HALF ? -1 : 1;
        int by_x = fraction_to_side(x, delta.x), by_z = fraction_to_side(z, delta.z), by_diagonal = NEVER;
        if (tile->diagonal) {
            int gap = half == EAST_HALF ? eastness(tile, x, z) + 1 : -eastness(tile, x, z);
            by_diagonal = fraction_of(gap, eastward * (delta.x + tile->diagonal * delta.z));
        }
        int exit = min(min(by_x, by_z), by_diagonal);
        int left = exit == NEVER ? ONE : max(exit, entered);
        Vec end = held_to_cell(along(from, delta, left), corner);

        if (end.y > floor_under(span, end)) {
            hit->fraction = crossing(entered, left, entry.y - floor_under(span, entry), end.y - floor_under(span, end));
            hit->normal = unit(vec(span->slope_x, -CELL, span->slope_z));
            break;
        }
        if (end.y < span->ceiling) {
            hit->fraction = crossing(entered, left, span->ceiling - entry.y, span->ceiling - end.y);
            hit->normal = vec(0, ONE, 0);
            break;
        }
        if (exit == NEVER)
            return false;

        Vec step = exit == by_x ? vec(sign(delta.x), 0, 0) : vec(0, 0, exit == by_z ? sign(delta.z) : 0);
        hit->normal = is_zero(step) ? times(vec(1, 0, tile->diagonal), -2896 * eastward) : times(step, -ONE);
        corner = add(corner, times(step, CELL));
        tile = tile_at(corner);
        entry = held_to_cell(along(from, delta, left), corner);
        half = is_zero(step) ? half ^ (EAST_HALF | WEST_HALF) : half_at(tile, entry);
        entered = left;
        span = span_in(tile, half, entry);
        if (!span) {
            hit->fraction = left;
            break;
        }
    }
    hit->point = along(from, delta, hit->fraction);
    return true;
}
