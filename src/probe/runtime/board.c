/* The least that boots a Cortex-M under qemu, and evidence through semihosting. */
#include <errno.h>
#include <malloc.h>
#include <unistd.h>

#include "evidence.h"

#define BOOT_STACK "0x20400000"
#define FAULT_STATUS (*(volatile uint32_t *)0xE000ED28)
#define COPROCESSOR_ACCESS (*(volatile uint32_t *)0xE000ED88)

/* As Linux numbers them, since varplace names the signal there. */
enum { ILLEGAL_INSTRUCTION = 4, BUS_ERROR = 7, ARITHMETIC_ERROR = 8, BAD_ADDRESS = 11 };
enum { SYS_OPEN = 1, SYS_WRITE = 5, SYS_EXIT = 0x18, OPEN_APPEND_BINARY = 9, STOPPED_BY_ERROR = 0x20023 };

extern void _start(void);
char varplace_anchor;

static uintptr_t semihost(uintptr_t operation, const void *arguments)
{
    register uintptr_t result __asm__("r0") = operation;
    register const void *block __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(block) : "memory");
    return result;
}

void varplace_write(const struct varplace_record *record)
{
    static const char path[] = "../evidence";
    static uintptr_t file;
    if (!file)
        file = semihost(SYS_OPEN, (uintptr_t[]){(uintptr_t)path, OPEN_APPEND_BINARY, sizeof path - 1});
    semihost(SYS_WRITE, (uintptr_t[]){file, (uintptr_t)record, sizeof *record});
}

__attribute__((constructor(101))) static void announce(void)
{
    varplace_write(&(struct varplace_record){VARPLACE_STARTED, 0, {(uintptr_t)&varplace_anchor}});
}

static void die_of(int signal)
{
    varplace_write(&(struct varplace_record){VARPLACE_SIGNAL, (uint32_t)signal, {0}});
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
