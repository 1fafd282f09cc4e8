/* A port that changes large blocks in ways that tracking pages could miss, and gives a checksum of each. */
#define _DEFAULT_SOURCE 1
#include "sameframe.h"

#include <fcntl.h>
#include <sys/mman.h>

enum { SIZE = 1 << 20, SKEW = 100 };

static long long checksum(const unsigned char *bytes, size_t size) {
    long long sum = 0;
    for (size_t at = 0; at < size; at++) sum += (long long)at * bytes[at];
    return sum;
}

int main(void) {
    FILE *file = tmpfile();
    int zeros = open("/dev/zero", O_RDONLY), access = PROT_READ | PROT_WRITE;
    if (ftruncate(fileno(file), SIZE)) return 1;
    unsigned char *own = mmap(NULL, SIZE, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned char *shared = mmap(NULL, SIZE, access, MAP_SHARED, fileno(file), 0);
    unsigned char *mirror = mmap(NULL, SIZE, access, MAP_SHARED, fileno(file), 0);
    sameframe_port port = SAMEFRAME_PORT;
    sameframe_bytes(&port, "own", own + SKEW, SIZE - 2 * SKEW);
    sameframe_bytes(&port, "overlap", own, SIZE);
    sameframe_bytes(&port, "shared", shared, SIZE);
    while (sameframe_next(&port)) {
        size_t tick = (size_t)sameframe_tick(&port), at = tick * 77777 % SIZE;
        own[at] = own[SKEW] = own[SIZE - SKEW - 1] = mirror[at] = (unsigned char)tick;
        for (size_t page = 0; tick % 50 == 4 && page < SIZE; page += 8192) own[page + tick]++;
        if (tick % 66 == 0 && read(zeros, own + 0x10000, 0x8000) < 0) return 1;
        if (tick % 67 == 0) madvise(own + 0x40000, 0x8000, MADV_DONTNEED);
        if (tick == 135) mmap(own + 0x80000, 0x8000, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
        sameframe_field(&port, "own_sum", checksum(own + SKEW, SIZE - 2 * SKEW));
        sameframe_field(&port, "overlap_sum", checksum(own, SIZE));
        sameframe_field(&port, "shared_sum", checksum(mirror, SIZE));
    }
    return 0;
}
