/* Keeps every block that the real allocator hands out, in a treap ordered by address. */
#include <errno.h>

#include "evidence.h"

struct node {
    struct varplace_block block;
    struct node *lower, *higher;
};

static struct node *blocks, *spare_nodes;
static volatile char blocks_lock;
static uint64_t in_use[2], peak[2];

/* Where the program called the allocator; 0 while the C library allocates for itself. */
static VARPLACE_PER_THREAD uintptr_t caller;

static void *allocate_unseen(size_t size);

static uint32_t priority(const struct node *node)
{
    uint32_t mixed = (uint32_t)(node->block.start >> 3) * 0x9E3779B1u;
    return (mixed ^ mixed >> 15) * 0x85EBCA6Bu;
}

static void split(struct node *tree, uintptr_t at, struct node **below, struct node **rest)
{
    while (tree) {
        if (tree->block.start < at) {
            *below = tree;
            below = &tree->higher;
            tree = tree->higher;
        } else {
            *rest = tree;
            rest = &tree->lower;
            tree = tree->lower;
        }
    }
    *below = *rest = NULL;
}

static struct node *merge(struct node *low, struct node *high)
{
    if (!low || !high)
        return low ? low : high;
    if (priority(low) > priority(high)) {
        low->higher = merge(low->higher, high);
        return low;
    }
    high->lower = merge(low, high->lower);
    return high;
}

static void recycle(struct node *tree)
{
    if (!tree)
        return;
    recycle(tree->lower);
    recycle(tree->higher);
    tree->higher = spare_nodes;
    spare_nodes = tree;
}

static struct node *last_at_or_below(uintptr_t address)
{
    struct node *found = NULL;
    for (struct node *node = blocks; node; node = node->block.start <= address ? node->higher : node->lower)
        if (node->block.start <= address)
            found = node;
    return found;
}

static void account(const struct varplace_block *block, int sign)
{
    for (int total = block->caller ? 0 : 1; total < 2; total++) {
        in_use[total] += sign > 0 ? block->size : 0 - (uint64_t)block->size;
        if (in_use[total] > peak[total])
            peak[total] = in_use[total];
    }
}

/* A freed block stays on record until its memory is handed out again: pointers into it dangle. */
static void *remember(void *start, size_t size)
{
    if (!start)
        return NULL;
    varplace_lock(&blocks_lock);
    struct node *below, *overwritten, *above;
    split(blocks, (uintptr_t)start, &below, &above);
    split(above, (uintptr_t)start + (size ? size : 1), &overwritten, &above);
    recycle(overwritten);
    struct node *node = spare_nodes;
    if (node)
        spare_nodes = node->higher;
    else
        node = allocate_unseen(sizeof *node);
    if (node) {
        *node = (struct node){{(uintptr_t)start, size, caller, 1}, NULL, NULL};
        account(&node->block, 1);
    }
    blocks = merge(merge(below, node), above);
    varplace_unlock(&blocks_lock);
    return start;
}

static void set_live(void *start, int is_live)
{
    varplace_lock(&blocks_lock);
    struct node *node = last_at_or_below((uintptr_t)start);
    if (node && node->block.start == (uintptr_t)start && node->block.is_live != is_live) {
        node->block.is_live = is_live;
        account(&node->block, is_live ? 1 : -1);
    }
    varplace_unlock(&blocks_lock);
}

/* The old block was marked free before the call, as another thread may get its memory at once. */
static void *remember_resized(void *old, void *resized, size_t size)
{
    if (!resized && size)
        set_live(old, 1);
    return remember(resized, size);
}

int varplace_find_block(uintptr_t address, struct varplace_block *block)
{
    varplace_lock(&blocks_lock);
    const struct node *node = last_at_or_below(address);
    int found = node && address - node->block.start <= node->block.size;
    if (found)
        *block = node->block;
    varplace_unlock(&blocks_lock);
    return found;
}

void varplace_heap_peaks(uint64_t *own, uint64_t *all)
{
    *own = peak[0];
    *all = peak[1];
}

/* The linker sends the program's own calls here, with --wrap. */
#define NOTE_CALLER(type, name, parameters, arguments)       \
    type __real_##name parameters;                           \
    type __wrap_##name parameters                            \
    {                                                        \
        uintptr_t outer = caller;                            \
        if (!outer)                                          \
            caller = (uintptr_t)__builtin_return_address(0); \
        type result = __real_##name arguments;               \
        caller = outer;                                      \
        return result;                                       \
    }

NOTE_CALLER(void *, malloc, (size_t size), (size))
NOTE_CALLER(void *, calloc, (size_t count, size_t size), (count, size))
NOTE_CALLER(void *, realloc, (void *old, size_t size), (old, size))
NOTE_CALLER(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
NOTE_CALLER(int, posix_memalign, (void **block, size_t alignment, size_t size), (block, alignment, size))
NOTE_CALLER(char *, strdup, (const char *text), (text))
NOTE_CALLER(char *, strndup, (const char *text, size_t most), (text, most))

#ifdef __linux__

/* glibc calls whichever malloc the program has. Weak, so that the program's own one wins. */
#define REPLACES __attribute__((weak))

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

static void *allocate_unseen(size_t size)
{
    return __libc_malloc(size);
}

REPLACES void *malloc(size_t size)
{
    return remember(__libc_malloc(size), size);
}

REPLACES void *calloc(size_t count, size_t size)
{
    return remember(__libc_calloc(count, size), count * size);
}

REPLACES void *realloc(void *old, size_t size)
{
    set_live(old, 0);
    return remember_resized(old, __libc_realloc(old, size), size);
}

REPLACES void *memalign(size_t alignment, size_t size)
{
    return remember(__libc_memalign(alignment, size), size);
}

REPLACES void *aligned_alloc(size_t alignment, size_t size)
{
    return remember(__libc_memalign(alignment, size), size);
}

REPLACES int posix_memalign(void **block, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    void *start = remember(__libc_memalign(alignment, size), size);
    if (start)
        *block = start;
    return start ? 0 : ENOMEM;
}

REPLACES void free(void *block)
{
    set_live(block, 0);
    __libc_free(block);
}

#else

/* All of newlib allocates through these, which also call each other: only the outermost call counts. */
struct _reent;
extern struct _reent *_impure_ptr;
static int depth;

void *__real__malloc_r(struct _reent *context, size_t size);
void *__real__calloc_r(struct _reent *context, size_t count, size_t size);
void *__real__realloc_r(struct _reent *context, void *old, size_t size);
void *__real__memalign_r(struct _reent *context, size_t alignment, size_t size);
void __real__free_r(struct _reent *context, void *block);

static void *allocate_unseen(size_t size)
{
    return __real__malloc_r(_impure_ptr, size);
}

static void *leave(void *block, size_t size)
{
    return --depth ? block : remember(block, size);
}

void *__wrap__malloc_r(struct _reent *context, size_t size)
{
    depth++;
    return leave(__real__malloc_r(context, size), size);
}

void *__wrap__calloc_r(struct _reent *context, size_t count, size_t size)
{
    depth++;
    return leave(__real__calloc_r(context, count, size), count * size);
}

void *__wrap__memalign_r(struct _reent *context, size_t alignment, size_t size)
{
    depth++;
    return leave(__real__memalign_r(context, alignment, size), size);
}

void *__wrap__realloc_r(struct _reent *context, void *old, size_t size)
{
    set_live(old, 0);
    depth++;
    void *resized = __real__realloc_r(context, old, size);
    return --depth ? resized : remember_resized(old, resized, size);
}

void __wrap__free_r(struct _reent *context, void *block)
{
    if (!depth)
        set_live(block, 0);
    __real__free_r(context, block);
}

#endif
