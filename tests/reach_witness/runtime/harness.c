/* Runs each function of the firmware on qemu's mps2-an386, whose "flash" at address 0 is writable.
   All of this file lies in RAM. It uses only ARMv6-M instructions, so that the linker picks the firmware's veneers. */
typedef unsigned (*function)(unsigned);
extern function entries[];
extern unsigned entry_count;
extern unsigned char flash_end[];

#define REGISTER(address) (*(volatile unsigned *)(address))
#define MPU_CONTROL REGISTER(0xe000ed94)
#define STACK_TOP ((unsigned *)0x20200000)
#define STACK_WORDS 8192
#define PAINT 0xa5c3e187u
#define INPUTS 16
#define FLASH_COPY ((volatile unsigned *)0x20280000)
/* The test loads this: for each function, the start and the end of the variable that its claim excepts. */
#define SPARED ((const unsigned *)0x20300000)

volatile unsigned has_faulted, harness_stack;
unsigned call_on(unsigned input, function f, unsigned *stack);
void resume(void), fault(void), reset(void);

/* A fault returns to `resume`, as if the function had. */
__asm__(".syntax unified\n.text\n"
        ".thumb_func\ncall_on: push {r4-r7, lr}\n ldr r3, =harness_stack\n mov r4, sp\n str r4, [r3]\n"
        " mov sp, r2\n blx r1\n"
        ".thumb_func\nresume: ldr r3, =harness_stack\n ldr r3, [r3]\n mov sp, r3\n pop {r4-r7, pc}\n"
        ".thumb_func\nfault: ldr r0, =has_faulted\n movs r1, #1\n str r1, [r0]\n"
        " ldr r0, =resume\n subs r0, #1\n str r0, [sp, #24]\n lsls r1, #24\n str r1, [sp, #28]\n bx lr\n.ltorg\n");

__attribute__((section(".vectors"), used)) static void *const boot[] = {(void *)0x20100000, reset};
__attribute__((aligned(1024))) static void (*vectors[])(void) = {0, reset, fault, fault, fault, fault, fault};

static void semihost(unsigned operation, const void *argument) {
    register unsigned r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static void print(unsigned number, char after) {
    static char text[10];
    for (int digit = 0; digit < 8; digit++) text[digit] = "0123456789abcdef"[number >> (28 - 4 * digit) & 15];
    text[8] = after;
    semihost(4, text);
}

static unsigned results_of(function f) {
    unsigned hash = has_faulted = 0;
    __asm__ volatile("dsb\n isb" ::: "memory");
    for (unsigned input = 0; input < INPUTS; input++) hash = hash * 33 + call_on(input, f, STACK_TOP);
    return hash;
}

/* Prints a line for each function: its peak stack, whether it fetched or read from flash, whether its results
   changed with flash overwritten, and whether it crashed unprovoked. */
void reset(void) {
    volatile unsigned *flash = 0, *stack = STACK_TOP - STACK_WORDS;
    unsigned words = (unsigned)flash_end / 4;
    REGISTER(0xe000ed08) = (unsigned)vectors;
    REGISTER(0xe000ed88) = 0xf << 20; /* the FPU */
    REGISTER(0xe000ed9c) = 0x10;      /* region 0 starts at 0, */
    REGISTER(0xe000eda0) = 0x1000002b; /* has 4 MiB, and allows nothing */
    for (unsigned word = 0; word < words; word++) FLASH_COPY[word] = flash[word];
    for (unsigned index = 0; index < entry_count; index++) {
        unsigned untouched = 0;
        for (unsigned word = 0; word < STACK_WORDS; word++) stack[word] = PAINT;
        unsigned expected = results_of(entries[index]), has_crashed = has_faulted;
        while (untouched < STACK_WORDS && stack[untouched] == PAINT) untouched++;
        print(4 * (STACK_WORDS - untouched), ' ');

        MPU_CONTROL = 5;
        results_of(entries[index]);
        MPU_CONTROL = 0;
        print(has_faulted, ' ');

        /* 0xdede is an undefined instruction. */
        for (unsigned word = 0; word < words; word++) flash[word] = 0xdededede;
        for (unsigned at = SPARED[2 * index]; at < SPARED[2 * index + 1]; at++)
            ((volatile char *)flash)[at] = ((volatile char *)FLASH_COPY)[at];
        unsigned has_changed = results_of(entries[index]) != expected || has_faulted;
        for (unsigned word = 0; word < words; word++) flash[word] = FLASH_COPY[word];
        print(has_changed, ' ');
        print(has_crashed, '\n');
    }
    semihost(0x18, (void *)0x20026);
}
