/* Threads, events, root counters, the chains of interrupt handlers, and the hook after them. */
#include "kernel.h"

BIOS(0xA0, 0x13, setjmp);
BIOS(0xB0, 0x02, init_timer);
BIOS(0xB0, 0x04, enable_timer_irq);
BIOS(0xB0, 0x05, disable_timer_irq);
BIOS(0xB0, 0x0D, DisableEvent);
BIOS(0xB0, 0x0E, OpenTh);
BIOS(0xB0, 0x0F, CloseTh);
BIOS(0xB0, 0x10, ChangeTh);
BIOS(0xB0, 0x17, ReturnFromException);
BIOS(0xB0, 0x18, ResetEntryInt);
BIOS(0xB0, 0x19, HookEntryInt);
BIOS(0xB0, 0x20, UnDeliverEvent);
BIOS(0xC0, 0x02, SysEnqIntRP);
BIOS(0xC0, 0x03, SysDeqIntRP);
BIOS(0xC0, 0x0A, ChangeClearRCnt);

enum { MAIN_THREAD = 0xFF000000, USER = 0xF3000000, COUNTER = 0xF2000000, VBLANK = 3 };

static int threads[2];
static volatile int ticks, verdicts, hooks;

static void ping(void) {
    for (int round = 1;; round++) {
        print("ping %d\n", round);
        ChangeTh(threads[1]);
    }
}

static void pong(void) {
    for (int round = 10;; round += 10) {
        print("pong %d\n", round);
        ChangeTh(MAIN_THREAD);
    }
}

static void test_threads(void) {
    threads[0] = OpenTh(ping, 0x80100000, 0);
    threads[1] = OpenTh(pong, 0x80110000, 0);
    int third = OpenTh(pong, 0x80120000, 0);
    print("threads %x %x %x, then %d\n", threads[0], threads[1], third, OpenTh(pong, 0, 0));
    for (int round = 0; round < 2; round++) print("back with %d\n", ChangeTh(threads[0]));
    CloseTh(threads[0]);
    print("reopened %x\n", OpenTh(ping, 0x80100000, 0));
}

static void relay(void) {
    print("callback\n");
    DeliverEvent(USER, 2);
}

static void test_events(void) {
    int first = listen(USER, 1, relay), second = listen(USER, 2, 0);
    print("events %x %x, ready %d\n", first, second, TestEvent(second));
    DeliverEvent(USER, 1);
    int ready = TestEvent(second);
    print("ready %d, then %d\n", ready, TestEvent(second));
    DeliverEvent(USER, 2);
    UnDeliverEvent(USER, 2);
    print("undelivered %d\n", TestEvent(second));
    DisableEvent(second);
    DeliverEvent(USER, 2);
    print("disabled %d\n", WaitEvent(second));
    CloseEvent(first);
    CloseEvent(second);
}

static void tick(void) { ticks++; }

static void test_counters(void) {
    int blank = listen(COUNTER + VBLANK, 2, 0);
    listen(COUNTER + 2, 2, tick);
    enable_timer_irq(VBLANK);
    ExitCriticalSection();
    WaitEvent(blank);
    WaitEvent(blank);
    /* 800 interrupts a second, which is 133 in ten NTSC frames. */
    init_timer(2, 42336, 0x1000);
    I_STAT = ~0x40;
    enable_timer_irq(2);
    for (int frame = 0; frame < 10; frame++) WaitEvent(blank);
    disable_timer_irq(2);
    int was_on = EnterCriticalSection();
    print("%d ticks; interrupts were %d, then %d\n", ticks, was_on, EnterCriticalSection());
}

static int verify(void) { return I_STAT & 1 ? 7 : 0; }
static void handle(int verdict) { verdicts += verdict; }

static void test_chain_and_hook(void) {
    static void *link[4] = {0, handle, verify, 0};
    static u32 buffer[12], stack[256];
    if (setjmp(buffer)) {
        I_STAT = ~1;
        hooks++;
        ReturnFromException();
    }
    buffer[1] = (u32)&stack[240];
    HookEntryInt(buffer);
    SysEnqIntRP(2, link);
    print("the blank was cleared %d\n", ChangeClearRCnt(VBLANK, 0));
    ExitCriticalSection();
    while (hooks < 3) {}
    EnterCriticalSection();
    SysDeqIntRP(2, link);
    ExitCriticalSection();
    while (hooks < 5) {}
    EnterCriticalSection();
    ResetEntryInt();
    print("%d hooks, verdicts %d\n", hooks, verdicts);
}

/* Steps over the instruction that crashed. */
static void recover(void) {
    u32 *thread = **(u32 **volatile *)0x80000108;
    print("exception %d\n", thread[0x98 / 4] >> 2 & 31);
    thread[0x88 / 4] += 4;
    ReturnFromException();
}

void main(void) {
    EnterCriticalSection();
    test_threads();
    test_events();
    test_counters();
    test_chain_and_hook();
    listen(0xF0000010, 0x1000, recover);
    __asm__ volatile("break");
    finish();
}
