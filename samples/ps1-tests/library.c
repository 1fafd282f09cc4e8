/* The BIOS's C library. The last lines show bugs that psx-spx records. */
#include "kernel.h"

BIOS(0xA0, 0x0D, strtol);
BIOS(0xA0, 0x10, atoi);
BIOS(0xA0, 0x13, setjmp);
BIOS(0xA0, 0x14, longjmp);
BIOS(0xA0, 0x15, strcat);
BIOS(0xA0, 0x17, strcmp);
BIOS(0xA0, 0x18, strncmp);
BIOS(0xA0, 0x19, strcpy);
BIOS(0xA0, 0x1A, strncpy);
BIOS(0xA0, 0x1B, strlen);
BIOS(0xA0, 0x1F, strrchr);
BIOS(0xA0, 0x23, strtok);
BIOS(0xA0, 0x24, strstr);
BIOS(0xA0, 0x28, bzero);
BIOS(0xA0, 0x2A, memcpy);
BIOS(0xA0, 0x2C, memmove);
BIOS(0xA0, 0x2D, memcmp);
BIOS(0xA0, 0x2F, rand);
BIOS(0xA0, 0x30, srand);
BIOS(0xA0, 0x31, qsort);
BIOS(0xA0, 0x33, malloc);
BIOS(0xA0, 0x34, free);
BIOS(0xA0, 0x35, lsearch);
BIOS(0xA0, 0x36, bsearch);
BIOS(0xA0, 0x38, realloc);
BIOS(0xA0, 0x39, InitHeap);

static char text[32];
static int numbers[100];

static int compare(const int *a, const int *b) { return *a - *b; }

static void test_strings(void) {
    strcat(strcpy(text, "same"), "frame");
    print("%s %d %s %s\n", text, strlen(text), strrchr(text, 'a'), strstr(text, "ef"));
    print("%d %d %d\n", strcmp("a", "c"), strcmp("b", "b"), strncmp("abx", "aby", 2));
    print("%s\n", strncpy(text, "SAMEFRAME", 4));
    print("[%5d|%-5d|%05d|%x|%#X|%c|%.2s|%*d|%u|%%]\n", 42, 42, -42, 0xbeef, 255, 'z', "abc", 3, 7, -1);
    char *end;
    int value = strtol(" -0x1Fz", &end, 10);
    print("%d %s %d\n", value, end, atoi("123"));
}

static void test_sorting(void) {
    for (int index = 0; index < 100; index++) numbers[index] = index * 37 % 100;
    int key = 74;
    print("found at %d\n", (int *)lsearch(&key, numbers, 100, 4, compare) - numbers);
    qsort(numbers, 100, 4, compare);
    int in_place = 0;
    for (int index = 0; index < 100; index++) in_place += numbers[index] == index;
    print("%d in place, found at %d\n", in_place, (int *)bsearch(&key, numbers, 100, 4, compare) - numbers);
}

static void test_heap(void) {
    int first = malloc(1500), second = malloc(1500), third = malloc(1500);
    print("three of 1500 in 4096: %d %d %d\n", first != 0, second != 0, third != 0);
    free(first);
    free(second);
    first = malloc(3000);
    print("3000 once they are free: %d\n", first != 0);
    free(first);
    print("%s\n", realloc(strcpy(malloc(8), "kept"), 1000));
}

static void show_bugs(void) {
    print("atoi %d, strstr %d, memcmp %d\n", atoi("010"), strstr("aaab", "aab"), memcmp("ax", "bx", 2));
    strcpy(text, "abcdef");
    memmove(text + 1, text, 2);
    print("%s ", text);
    memcpy(text + 1, text, 4);
    print("%s\n", text);
    for (int token = strtok(",,TEXT,,,END", ","); token; token = strtok(0, ",")) print("<%s>", token);
    print("\n");
}

void main(void) {
    static u32 buffer[12];
    InitHeap(0x80100000, 4096);
    test_strings();
    test_sorting();
    test_heap();
    srand(1);
    for (int draw = 0; draw < 3; draw++) print("%d ", rand());
    int jumped = setjmp(buffer);
    if (!jumped) longjmp(buffer, 5);
    print("jumped with %d\n", jumped);
    bzero(0x80100000, 0x80000);
    show_bugs();
    finish();
}
