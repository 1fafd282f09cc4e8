/* The BIOS functions and I/O ports that the test programs use, from psx-spx. */

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;

#define PORT8(offset) (*(volatile u8 *)(0x1F801000 + (offset)))
#define PORT16(offset) (*(volatile u16 *)(0x1F801000 + (offset)))
#define PORT32(offset) (*(volatile u32 *)(0x1F801000 + (offset)))
#define I_STAT PORT32(0x70)
#define I_MASK PORT32(0x74)
#define DPCR PORT32(0xF0)
#define DICR PORT32(0xF4)

/* Declares a function of the table whose vector is at `table`, with whatever arguments it is given. */
#define BIOS(table, number, name)                                       \
    int name();                                                         \
    __asm__(".text\n.set push\n.set noreorder\n" #name ":\n"            \
            "li $10, " #table "\njr $10\nli $9, " #number "\n.set pop")

BIOS(0xA0, 0x00, open);
BIOS(0xA0, 0x01, lseek);
BIOS(0xA0, 0x02, read);
BIOS(0xA0, 0x03, write);
BIOS(0xA0, 0x04, close);
BIOS(0xA0, 0x3F, print);
BIOS(0xA0, 0x44, FlushCache);
BIOS(0xB0, 0x07, DeliverEvent);
BIOS(0xB0, 0x08, OpenEvent);
BIOS(0xB0, 0x09, CloseEvent);
BIOS(0xB0, 0x0A, WaitEvent);
BIOS(0xB0, 0x0B, TestEvent);
BIOS(0xB0, 0x0C, EnableEvent);
BIOS(0xB0, 0x42, firstfile);
BIOS(0xB0, 0x43, nextfile);
BIOS(0xB0, 0x54, get_errno);

enum { RUNS_CALLBACK = 0x1000, MARKS_READY = 0x2000 };

struct entry {
    char name[20];
    u32 attributes, size, next, sector, reserved;
};

static inline int system_call(int number) {
    register int argument __asm__("$4") = number;
    register int result __asm__("$2");
    __asm__ volatile("syscall" : "=r"(result) : "r"(argument) : "memory");
    return result;
}

#define EnterCriticalSection() system_call(1)
#define ExitCriticalSection() system_call(2)

static inline int listen(u32 class, u32 spec, void (*callback)(void)) {
    int event = OpenEvent(class, spec, callback ? RUNS_CALLBACK : MARKS_READY, callback);
    EnableEvent(event);
    return event;
}

/* The tests run a program until it prints this. */
static inline _Noreturn void finish(void) {
    print("done\n");
    for (;;) {}
}
