/* What the parts of the runtime share, and the records that a run leaves. probe/evidence.rs reads those.
 *
 * The program may define `open` or `memset` as it likes, so the runtime calls as little of the C library as it can. */
#ifndef VARPLACE_EVIDENCE_H
#define VARPLACE_EVIDENCE_H

#include <stddef.h>
#include <stdint.h>

enum varplace_kind {
    /* About the whole run. */
    VARPLACE_STARTED = 1, /* the address of varplace_anchor */
    VARPLACE_UNDEFINED,   /* the site is the index of the stub that was called */
    VARPLACE_SIGNAL,      /* the site is the signal */
    VARPLACE_PEAKS,       /* stack, the program's heap, all of the heap */
    VARPLACE_AREAS,       /* start and end of a board's heap, and of the used stack */
    VARPLACE_LACKED,      /* the varplace_lack bits */
    VARPLACE_ALLOCATED,   /* a size, the allocator's caller, how many such blocks it asked for, a hash of where they lay */
    VARPLACE_UNCOUNTED,   /* there were too many sizes to count */
    VARPLACE_FULL,        /* records were lost */

    /* About one site: two values that tell its records apart, then the lowest and highest of a third. */
    VARPLACE_NULL, /* nothing, whether the null counts */
    VARPLACE_DANGLING,
    VARPLACE_NO_POINTER,
    VARPLACE_HEAP,         /* the allocator's caller, whether the memory had been freed before; size */
    VARPLACE_IMAGE,        /* nothing, span; address */
    VARPLACE_THREAD_LOCAL, /* nothing, span; distance from varplace_thread_anchor */
    VARPLACE_OWN_FRAME,    /* nothing, function and span; distance from the frame's marker */
    VARPLACE_OUTER_FRAME,  /* where that frame's call returns to, function and span; distance from its marker */
    VARPLACE_STACK,        /* in no variable with a fixed slot */
    VARPLACE_OTHER_STACK,  /* another thread's, and perhaps not in use */
    VARPLACE_MAPPING,
    VARPLACE_ELSEWHERE, /* nothing, nothing; address */
    VARPLACE_TOO_MANY,
    VARPLACE_UNSET_POINTER,
    VARPLACE_FREED_HOLDER, /* the pointer itself lies in a freed block */

    /* About heap blocks, if the plan says to follow them. They are numbered from 1. */
    VARPLACE_BLOCK, /* the site is its number; start, size, the allocator's caller, whether the probes may have moved it */
    VARPLACE_LINK,  /* the block that a site points into, the one that it lies in, the links so far with the lacks
                     * in the upper half, and its own address */
    VARPLACE_BLOCK_FREED, /* the site is its number; the links so far */

    /* Added to the kind of a site's record: the address was once that of a local which may have escaped. */
    VARPLACE_REUSED_STACK = 1 << 8,
    /* Above that come the varplace_lack bits at the time. */
    VARPLACE_LACKS_SHIFT = 16
};

/* What the program asked for, and a run may not have. */
enum varplace_lack {
    VARPLACE_STDIN = 1,
    VARPLACE_FILE = 2,
    VARPLACE_ENVIRONMENT = 4,
    VARPLACE_MEMORY = 8,
    VARPLACE_PERMISSION = 16,
    VARPLACE_ARGUMENTS = 32
};

struct varplace_record {
    uint32_t kind;
    uint32_t site;
    int64_t values[4];
};

/* linux.c and board.c each define these. */
extern char varplace_anchor;
extern unsigned varplace_lacks;
/* Returns the record as it is kept, where it may still be changed, or NULL if there is no room. */
struct varplace_record *varplace_write(const struct varplace_record *record);
/* Zeroed memory that is never given back, or NULL. */
void *varplace_reserve(size_t size);
/* The words of the file that probe/plan.rs writes, or NULL. */
const uint64_t *varplace_read_plan(void);
uintptr_t varplace_main_stack_top(void);
int varplace_is_mapping(uintptr_t address);
int varplace_has_read_stdin(void);

/* heap.c */
enum varplace_state { VARPLACE_LIVE, VARPLACE_FREED };
struct varplace_block {
    uintptr_t start;
    size_t size;
    uintptr_t caller;
    enum varplace_state state;
    /* An older pointer may point here too. */
    int is_reused;
    /* The probes had taken memory from the heap before it, so it may lie elsewhere without them. */
    int is_displaced;
    /* 0 until a link needs it. */
    unsigned number;
};
/* Finds the heap block, live or freed, that an address lies in or just past. */
int varplace_find_block(uintptr_t address, struct varplace_block *block);
/* The number of the live block that an address lies in, or else 0. */
unsigned varplace_number_block(uintptr_t address);
void varplace_heap_peaks(int64_t *own, int64_t *all);

/* sightings.c */
enum { VARPLACE_IMAGE_SPACE, VARPLACE_THREAD_SPACE, VARPLACE_ESCAPES_SPACE, VARPLACE_FIRST_FRAME_SPACE };
int varplace_holds_memory_back(void);
int varplace_find_span(unsigned space, int64_t offset, uint32_t *span);
void varplace_report(unsigned kind, unsigned site, int64_t first, int64_t second, int64_t value);
void varplace_report_link(unsigned site, uintptr_t holder, uintptr_t address);
void varplace_report_freed(unsigned number);
void varplace_count_allocation(uintptr_t start, size_t size, uintptr_t caller);

/* stacks.c */
struct varplace_frame;
int varplace_report_thread_memory(struct varplace_frame *frame, unsigned site, uintptr_t address, uintptr_t stack_pointer);

/* input.c */
void varplace_note_refusal(void);
unsigned varplace_current_lacks(void);

#ifdef __linux__
#define VARPLACE_PER_THREAD __thread __attribute__((tls_model("initial-exec")))
static inline void varplace_lock(volatile char *lock)
{
    while (__atomic_test_and_set(lock, __ATOMIC_ACQUIRE)) {
    }
}
static inline void varplace_unlock(volatile char *lock)
{
    __atomic_clear(lock, __ATOMIC_RELEASE);
}
#else
#define VARPLACE_PER_THREAD
static inline void varplace_lock(volatile char *lock)
{
    *lock = 1;
}
static inline void varplace_unlock(volatile char *lock)
{
    *lock = 0;
}
#endif

/* Defines __wrap_NAME, to which the linker sends the program's calls of NAME if it is given --wrap=NAME.
 * It suits any function of up to four integers or pointers. */
#define VARPLACE_WRAP(name, before, after)                                                        \
    __attribute__((weak)) uintptr_t __real_##name(uintptr_t, uintptr_t, uintptr_t, uintptr_t);    \
    uintptr_t __wrap_##name(uintptr_t first, uintptr_t second, uintptr_t third, uintptr_t fourth) \
    {                                                                                             \
        before;                                                                                   \
        uintptr_t result = __real_##name(first, second, third, fourth);                           \
        after;                                                                                    \
        return result;                                                                            \
    }

#endif
