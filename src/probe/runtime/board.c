/* The least that boots a Cortex-M under qemu, and evidence through semihosting. */
#include <errno.h>
#include <malloc.h>

#include "evidence.h"

#define BOOT_STACK "0x20400000"
/* The board has 4 MiB at 0 for the program, 4 MiB for the runtime, and 16 MiB at whose top qemu starts the stack. */
#define LOW_RAM_END 0x400000u
#define RESERVE_START 0x20010000u
#define RESERVE_END 0x203F0000u
#define LARGE_RAM_SIZE (16u << 20)
#define STACK_ROOM ((4u << 20) + 65536)
#define PAGE 4096
#define FAULT_STATUS (*(volatile uint32_t *)0xE000ED28)
#define COPROCESSOR_ACCESS (*(volatile uint32_t *)0xE000ED88)

/* As Linux numbers them, since varplace names the signal there. */
enum { ILLEGAL_INSTRUCTION = 4, BUS_ERROR = 7, ARITHMETIC_ERROR = 8, BAD_ADDRESS = 11 };
enum { SYS_OPEN = 1, SYS_CLOSE = 2, SYS_WRITE = 5, SYS_READ = 6, SYS_FLEN = 0xC, SYS_EXIT = 0x18 };
enum { OPEN_READ_BINARY = 1, OPEN_APPEND_BINARY = 9, STOPPED_BY_ERROR = 0x20023 };

extern void _start(void);
extern char __end__[];
char varplace_anchor;
unsigned varplace_lacks;

/* Records grow down from the end of the reserve, and all else up from its start. */
static uintptr_t reserved_to = RESERVE_START;
static struct varplace_record *newest_record = (struct varplace_record *)RESERVE_END;

static uintptr_t semihost(uintptr_t operation, const void *arguments)
{
    register uintptr_t result __asm__("r0") = operation;
    register const void *block __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(block) : "memory");
    return result;
}

static void append_to_evidence(const struct varplace_record *records, size_t size)
{
    static const char path[] = "../evidence";
    static uintptr_t file;
    if (!file)
        file = semihost(SYS_OPEN, (uintptr_t[]){(uintptr_t)path, OPEN_APPEND_BINARY, sizeof path - 1});
    semihost(SYS_WRITE, (uintptr_t[]){file, (uintptr_t)records, size});
}

/* Written at once, in case the run is stopped, and again at its end, with whatever has changed. */
struct varplace_record *varplace_write(const struct varplace_record *record)
{
    static const struct varplace_record full = {VARPLACE_FULL, 0, {0}};
    static int is_full;
    if (!is_full) {
        is_full = (uintptr_t)(newest_record - 1) < reserved_to;
        append_to_evidence(is_full ? &full : record, sizeof *record);
    }
    if (is_full)
        return NULL;
    *--newest_record = *record;
    return newest_record;
}

static void write_again(void)
{
    append_to_evidence(newest_record, RESERVE_END - (uintptr_t)newest_record);
}

void *varplace_reserve(size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > (uintptr_t)newest_record - reserved_to)
        return NULL;
    reserved_to += size;
    return (void *)(reserved_to - size);
}

const uint64_t *varplace_read_plan(void)
{
    static const char path[] = "../plan";
    uintptr_t file = semihost(SYS_OPEN, (uintptr_t[]){(uintptr_t)path, OPEN_READ_BINARY, sizeof path - 1});
    uintptr_t size = semihost(SYS_FLEN, &file);
    void *plan = (intptr_t)size > 0 ? varplace_reserve(size) : NULL;
    int is_read = plan && semihost(SYS_READ, (uintptr_t[]){file, (uintptr_t)plan, size}) == 0;
    semihost(SYS_CLOSE, &file);
    return is_read ? plan : NULL;
}

uintptr_t varplace_main_stack_top(void)
{
    static uintptr_t top;
    if (!top)
        top = ((uintptr_t)__builtin_frame_address(0) | (LARGE_RAM_SIZE - 1)) + 1;
    return top;
}

int varplace_is_mapping(uintptr_t address)
{
    (void)address;
    return 0;
}

int varplace_has_read_stdin(void)
{
    return varplace_lacks & VARPLACE_STDIN;
}

VARPLACE_WRAP(_read, varplace_lacks |= first == 0 ? VARPLACE_STDIN : 0, )
VARPLACE_WRAP(_exit, write_again(), )

/* The heap starts after the program, and goes on in the large RAM. newlib's would run off the end of the low one. */
void *__wrap__sbrk(ptrdiff_t growth)
{
    static uintptr_t top = (uintptr_t)__end__;
    /* malloc may follow a large request with one of up to a page, which has to lie next to it. */
    int64_t needed = growth > PAGE ? (int64_t)growth + 2 * PAGE : growth;
    uintptr_t start = top;
    if (top <= LOW_RAM_END && top + needed > LOW_RAM_END)
        start = varplace_main_stack_top() - LARGE_RAM_SIZE;
    if (start + needed > varplace_main_stack_top() - STACK_ROOM) {
        varplace_lacks |= VARPLACE_MEMORY;
        errno = ENOMEM;
        return (void *)-1;
    }
    top = start + (uintptr_t)growth;
    return (void *)start;
}

__attribute__((constructor(101))) static void announce(void)
{
    varplace_main_stack_top();
    varplace_write(&(struct varplace_record){VARPLACE_STARTED, 0, {(uintptr_t)&varplace_anchor}});
}

static void die_of(int signal)
{
    varplace_write(&(struct varplace_record){VARPLACE_SIGNAL, (uint32_t)signal, {0}});
    write_again();
    semihost(SYS_EXIT, (void *)STOPPED_BY_ERROR);
}

/* raise() and abort() end here. */
int __wrap__kill_r(void *context, int process, int signal)
{
    (void)context;
    (void)process;
    die_of(signal);
    return -1;
}

__attribute__((used)) void varplace_report_fault(void)
{
    uint32_t status = FAULT_STATUS;
    if (status & 1u << 25)
        die_of(ARITHMETIC_ERROR);
    if (status & 1u << 24)
        die_of(BUS_ERROR);
    die_of(status & 1u << 16 ? ILLEGAL_INSTRUCTION : BAD_ADDRESS);
}

/* The stack pointer may be what went wrong. */
__attribute__((naked)) static void fault(void)
{
    __asm__ volatile("ldr r0, =" BOOT_STACK "\n mov sp, r0\n bl varplace_report_fault\n .ltorg");
}

static void reset(void)
{
    COPROCESSOR_ACCESS |= 0xFu << 20;
    __asm__ volatile("dsb\n isb");
    _start();
}

__attribute__((section(".varplace_vectors"), used)) void (*const varplace_vectors[7])(void) = {
    (void (*)(void))0x20400000, reset, fault, fault, fault, fault, fault,
};

/* newlib 3 builds aligned_alloc on this, and leaves it out. */
__attribute__((weak)) int posix_memalign(void **block, size_t alignment, size_t size)
{
    *block = memalign(alignment, size);
    return *block ? 0 : ENOMEM;
}
