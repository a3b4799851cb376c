/* The records that a run leaves for varplace. probe/evidence.rs reads them. */
#ifndef VARPLACE_EVIDENCE_H
#define VARPLACE_EVIDENCE_H

#include <stddef.h>
#include <stdint.h>

enum varplace_kind {
    VARPLACE_STARTED = 1, /* address of varplace_anchor */
    VARPLACE_NULL,
    VARPLACE_DANGLING,
    VARPLACE_NO_POINTER,
    VARPLACE_HEAP,    /* requested size, the caller that requested it */
    VARPLACE_STACK,   /* function and distance for the frames above and below; which is the current one */
    VARPLACE_ADDRESS, /* address, distance from varplace_thread_anchor */
    VARPLACE_TOO_MANY,
    VARPLACE_UNDEFINED, /* the site is the index of the stub */
    VARPLACE_SIGNAL,    /* the site is the signal */
    VARPLACE_PEAKS,     /* stack, the program's heap, all of the heap */
    VARPLACE_AREAS /* start and end of a board's heap, and of the used stack */
};

struct varplace_record {
    uint32_t kind;
    uint32_t site;
    uint64_t values[5];
};

void varplace_write(const struct varplace_record *record);

struct varplace_block {
    uintptr_t start;
    size_t size;
    uintptr_t caller;
    int is_live;
};

/* Finds the heap block, live or freed, that an address lies in or just past. */
int varplace_find_block(uintptr_t address, struct varplace_block *block);
void varplace_heap_peaks(uint64_t *own, uint64_t *all);

#ifdef __linux__
#define VARPLACE_PER_THREAD __thread
static inline void varplace_lock(volatile char *lock)
{
    while (__atomic_test_and_set(lock, __ATOMIC_ACQUIRE)) {
    }
}
#else
#define VARPLACE_PER_THREAD
static inline void varplace_lock(volatile char *lock)
{
    *lock = 1;
}
#endif

static inline void varplace_unlock(volatile char *lock)
{
    __asm__ volatile("" : : : "memory");
    *lock = 0;
}

#endif
