/* Says what kind of memory a pointer points into. Which object that is, varplace works out afterwards. */
#include <unistd.h>

#include "evidence.h"
#include "probe.h"

#define LARGEST_STACK (8u << 20)
#define MOST_SIGHTINGS 16384
#define NO_FRAME UINT32_MAX

VARPLACE_PER_THREAD char varplace_thread_anchor;
static VARPLACE_PER_THREAD struct varplace_frame *innermost;
static uintptr_t main_stack_top;

#ifdef __linux__
#include <sys/auxv.h>
#endif

__attribute__((constructor(102))) static void find_stack_top(void)
{
#ifdef __linux__
    /* The program's own path is the last thing that the kernel puts on the stack. */
    main_stack_top = (getauxval(AT_EXECFN) | 4095) + 1;
#else
    main_stack_top = ((uintptr_t)__builtin_frame_address(0) | 255) + 1;
#endif
}

static int is_intact(const struct varplace_frame *frame, const struct varplace_frame *callee)
{
    /* longjmp leaves frames behind without running their clean-up. */
    return frame && (uintptr_t)frame > (uintptr_t)callee && frame->self == frame;
}

int varplace_enter(struct varplace_frame *frame, unsigned function)
{
    *frame = (struct varplace_frame){is_intact(innermost, frame) ? innermost : NULL, frame, function, 0, 0};
    innermost = frame;
    return 0;
}

void varplace_leave(struct varplace_frame *frame)
{
    frame->self = NULL;
    innermost = frame->caller;
}

__attribute__((noinline)) uintptr_t varplace_stack_pointer(void)
{
    return (uintptr_t)__builtin_dwarf_cfa();
}

/* Whether this is the first time that a site sees these values. */
static int is_new(const struct varplace_record *record)
{
    static uint64_t seen[2 * MOST_SIGHTINGS];
    static unsigned count;
    static volatile char lock;
    uint64_t hash = (uint64_t)record->site << 8 | record->kind;
    for (int value = 0; value < 5; value++) {
        hash *= 0x9E3779B97F4A7C15u;
        hash = (hash ^ hash >> 29) + record->values[value];
    }
    hash = hash * 0xBF58476D1CE4E5B9u | 1;
    varplace_lock(&lock);
    size_t slot = (size_t)(hash >> 40) % (2 * MOST_SIGHTINGS);
    while (seen[slot] && seen[slot] != hash)
        slot = (slot + 1) % (2 * MOST_SIGHTINGS);
    int is_first = !seen[slot];
    int has_room = count < MOST_SIGHTINGS || (record->kind == VARPLACE_TOO_MANY && count < 2 * MOST_SIGHTINGS - 1);
    if (is_first && has_room) {
        seen[slot] = hash;
        count++;
    }
    varplace_unlock(&lock);
    if (is_first && !has_room) {
        struct varplace_record overflow = {VARPLACE_TOO_MANY, record->site, {0}};
        if (record->kind == VARPLACE_TOO_MANY || is_new(&overflow))
            varplace_write(&overflow);
    }
    return is_first && has_room;
}

static void report(struct varplace_record record)
{
    if (is_new(&record))
        varplace_write(&record);
}

/* Two different sizes from one call are enough to refute any claim about the size. */
static void report_block(unsigned site, const struct varplace_block *block)
{
    static VARPLACE_PER_THREAD struct {
        unsigned site;
        uintptr_t caller;
        int sizes;
    } recent[64];
    __typeof__(&recent[0]) entry = &recent[(site ^ block->caller) % 64];
    if (entry->site != site || entry->caller != block->caller)
        *entry = (__typeof__(*entry)){site, block->caller, 0};
    struct varplace_record record = {VARPLACE_HEAP, site, {block->size, block->caller}};
    if (entry->sizes < 2 && is_new(&record)) {
        entry->sizes++;
        varplace_write(&record);
    }
}

/* Reports an address at or above the stack pointer, if it lies on this thread's stack. */
static int report_stack(const struct varplace_frame *current, unsigned site, uintptr_t address)
{
    int is_main_stack = main_stack_top - current->stack_pointer <= 2 * LARGEST_STACK;
    if (address - current->stack_pointer > 2 * LARGEST_STACK || (is_main_stack && address >= main_stack_top))
        return 0;
    const struct varplace_frame *below = NULL, *above = current;
    while (above && (uintptr_t)above <= address) {
        below = above;
        above = is_intact(above->caller, above) ? above->caller : NULL;
    }
    /* Another thread's stack has no known top: its thread-locals follow the outermost frame closely. */
    if (!above && !is_main_stack && address - (uintptr_t)below > 128)
        return 0;
    report((struct varplace_record){
        VARPLACE_STACK,
        site,
        {
            above ? above->function : NO_FRAME,
            above ? (uint64_t)address - (uintptr_t)above : 0,
            below ? below->function : NO_FRAME,
            below ? (uint64_t)address - (uintptr_t)below : 0,
            above == current ? 0 : below == current ? 1 : 2,
        },
    });
    return 1;
}

static void classify(const struct varplace_frame *frame, unsigned site, uintptr_t address)
{
    struct varplace_block block;
    int is_in_block = varplace_find_block(address, &block);
    uint64_t from_thread_anchor = (uint64_t)address - (uintptr_t)&varplace_thread_anchor;
    if (!address)
        report((struct varplace_record){VARPLACE_NULL, site, {0}});
    else if (is_in_block && block.is_live)
        report_block(site, &block);
    else if (address >= frame->stack_pointer && report_stack(frame, site, address))
        return;
    else if (is_in_block || (address < frame->stack_pointer && frame->stack_pointer - address < LARGEST_STACK / 8))
        report((struct varplace_record){VARPLACE_DANGLING, site, {0}});
    else
        report((struct varplace_record){VARPLACE_ADDRESS, site, {address, from_thread_anchor}});
}

void varplace_see(struct varplace_frame *frame, unsigned site, int is_pointer)
{
    innermost = frame;
    if (is_pointer)
        classify(frame, site, frame->value);
    else
        report((struct varplace_record){VARPLACE_NO_POINTER, site, {0}});
}

/* The null entries of a table point at nothing to check, unless all of them are null. */
void varplace_see_each(struct varplace_frame *frame, unsigned site, size_t bytes)
{
    const uintptr_t *pointers = (const uintptr_t *)frame->value;
    int all_null = 1;
    for (size_t index = 0; index < bytes / sizeof *pointers; index++) {
        if (pointers[index]) {
            all_null = 0;
            classify(frame, site, pointers[index]);
        }
    }
    if (all_null)
        classify(frame, site, 0);
}

/* The stub of every function that the program leaves undefined. */
void varplace_undefined(unsigned index)
{
    varplace_write(&(struct varplace_record){VARPLACE_UNDEFINED, index, {0}});
    _exit(0);
}
