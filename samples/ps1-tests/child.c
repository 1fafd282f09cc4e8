/* A program that another one starts. */
#include "kernel.h"

void main(int first, int second) {
    print(NAME " got %d and %d, with its stack at %x\n", first, second, (u32)__builtin_frame_address(0) >> 12);
#ifdef IS_LAST
    finish();
#endif
}
