/* Measures the unmodified program: paints the stack before main, and looks at it and the memory map after. */
#ifdef __linux__
#include <asm/unistd.h>
#include <linux/fcntl.h>
#endif

#include "evidence.h"

#define PAINT 0xA5C3A5C3u
#ifdef __linux__
#define PAINTED_BYTES (7u << 20)
#else
#define PAINTED_BYTES (4u << 20)
#endif

int __real_main(int argc, char **argv, char **environment);
void __real_exit(int status) __attribute__((noreturn));

static uintptr_t painted_from, main_called_at;

__attribute__((noinline)) static uintptr_t stack_pointer(void)
{
    return (uintptr_t)__builtin_dwarf_cfa();
}

__attribute__((noinline)) static void paint(void)
{
    volatile uint32_t area[PAINTED_BYTES / 4];
    for (size_t word = PAINTED_BYTES / 4; word-- > 0;)
        area[word] = PAINT;
    __asm__ volatile("" : "=r"(painted_from) : "0"(area));
}

#ifdef __linux__
long varplace_system_call(long number, long a, long b, long c, long d, long e);

static void report_areas(uintptr_t deepest)
{
    varplace_write(&(struct varplace_record){VARPLACE_AREAS, 0, {0, 0, deepest, main_called_at}});
    long maps = varplace_system_call(__NR_openat, AT_FDCWD, (long)"/proc/self/maps", O_RDONLY, 0, 0);
    long copy = varplace_system_call(__NR_openat, AT_FDCWD, (long)"../maps", O_WRONLY | O_CREAT | O_TRUNC, 0600, 0);
    char buffer[512];
    long count;
    while ((count = varplace_system_call(__NR_read, maps, (long)buffer, sizeof buffer, 0, 0)) > 0)
        varplace_system_call(__NR_write, copy, (long)buffer, count, 0, 0);
    varplace_system_call(__NR_close, maps, 0, 0, 0, 0);
    varplace_system_call(__NR_close, copy, 0, 0, 0, 0);
}
#else
extern char __end__[];
void *__wrap__sbrk(ptrdiff_t growth);

static void report_areas(uintptr_t deepest)
{
    varplace_write(&(struct varplace_record){VARPLACE_AREAS, 0, {(uintptr_t)__end__, (uintptr_t)__wrap__sbrk(0), deepest, main_called_at}});
}
#endif

__attribute__((noinline)) static void report(uintptr_t deepest)
{
    struct varplace_record peaks = {VARPLACE_PEAKS, 0, {deepest > painted_from ? (int64_t)(main_called_at - deepest) : -1}};
    varplace_heap_peaks(&peaks.values[1], &peaks.values[2]);
    varplace_write(&peaks);
    report_areas(deepest);
}

/* Inlined, so that looking does not itself touch the stack. */
__attribute__((always_inline)) static inline void finish(void)
{
    uintptr_t deepest = painted_from;
    if (!main_called_at)
        return;
    while (deepest < main_called_at && *(volatile uint32_t *)deepest == PAINT)
        deepest += 4;
    report(deepest);
    main_called_at = 0;
}

int __wrap_main(int argc, char **argv, char **environment)
{
    main_called_at = stack_pointer();
    paint();
    /* paint's own saved registers lie above its array. */
    for (uintptr_t word = painted_from + PAINTED_BYTES; word < main_called_at; word += 4)
        *(volatile uint32_t *)word = PAINT;
    int status = __real_main(argc, argv, environment);
    finish();
    return status;
}

void __wrap_exit(int status)
{
    finish();
    __real_exit(status);
}
