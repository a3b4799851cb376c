/* Keeps every block that the real allocator hands out, in a treap ordered by address.
 *
 * If the plan says so, freed memory is held back, so that a pointer into it is seen to dangle. */
#include <errno.h>

#include "evidence.h"

#ifdef VARPLACE_WATCHES
#define HOLDS_MEMORY_BACK varplace_holds_memory_back()
#else
#define HOLDS_MEMORY_BACK 0
#endif

#ifdef __linux__
#define MOST_HELD_BACK (256u << 20)
#else
#define MOST_HELD_BACK (4u << 20)
#endif

/* A node and the allocator's headers, roughly. */
#define OVERHEAD 64

struct node {
    struct varplace_block block;
    /* What the real allocator was asked for. */
    size_t capacity;
    struct node *lower, *higher;
};

/* Until these run out, the program has the heap to itself, and its blocks lie where they would without probes. */
#define OWN_NODES 256
static struct node own_nodes[OWN_NODES];
static size_t nodes_made;

static struct node *blocks, *spare_nodes;
static volatile char blocks_lock;
static int64_t in_use[2], peak[2];
static size_t held_back;
/* All memory that went back to the real allocator lies between these. */
static uintptr_t released_from = UINTPTR_MAX, released_to;

/* Where the program called the allocator; 0 while the C library allocates for itself. */
static VARPLACE_PER_THREAD uintptr_t caller;

/* The real allocator. */
static void *allocate_unseen(size_t size);
static void *resize_unseen(void *old, size_t size);
static void free_unseen(void *block);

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
        in_use[total] += sign * (int64_t)block->size;
        if (in_use[total] > peak[total])
            peak[total] = in_use[total];
    }
}

static void count(uintptr_t start, size_t size)
{
#ifdef VARPLACE_WATCHES
    if (caller)
        varplace_count_allocation(start, size, caller);
#endif
    (void)start;
    (void)size;
}

static void note_freed(unsigned number)
{
#ifdef VARPLACE_WATCHES
    if (number)
        varplace_report_freed(number);
#endif
    (void)number;
}

static void *remember_with_room(void *block, size_t size, size_t capacity)
{
    uintptr_t start = (uintptr_t)block;
    if (!start)
        return NULL;
    count(start, size);
    varplace_lock(&blocks_lock);
    struct node *below, *overwritten, *above;
    split(blocks, start, &below, &above);
    split(above, start + (capacity ? capacity : 1), &overwritten, &above);
    recycle(overwritten);
    int is_displaced = nodes_made > OWN_NODES;
    struct node *node = spare_nodes;
    if (node)
        spare_nodes = node->higher;
    else if (nodes_made++ < OWN_NODES)
        node = &own_nodes[nodes_made - 1];
    else
        node = allocate_unseen(sizeof *node);
    if (node) {
        int is_reused = start <= released_to && start + capacity >= released_from;
        *node = (struct node){{start, size, caller, VARPLACE_LIVE, is_reused, is_displaced, 0}, capacity, NULL, NULL};
        account(&node->block, 1);
    } else {
        varplace_write(&(struct varplace_record){VARPLACE_FULL, 0, {0}});
    }
    blocks = merge(merge(below, node), above);
    varplace_unlock(&blocks_lock);
    return block;
}

static void *remember(void *block, size_t size)
{
    return remember_with_room(block, size, size);
}

/* The caller holds the lock. */
static struct node *node_of(const void *block)
{
    struct node *node = last_at_or_below((uintptr_t)block);
    return node && node->block.start == (uintptr_t)block ? node : NULL;
}

/* Marks a block as freed. It stays on record until its memory is handed out again. Returns whether it is held back.
 * Sets `number` to the block's, if it was live. */
static int forget(const void *block, unsigned *number)
{
    int is_held_back = 0;
    varplace_lock(&blocks_lock);
    struct node *node = node_of(block);
    if (node && node->block.state == VARPLACE_LIVE) {
        node->block.state = VARPLACE_FREED;
        *number = node->block.number;
        account(&node->block, -1);
        is_held_back = HOLDS_MEMORY_BACK && held_back + node->capacity + OVERHEAD <= MOST_HELD_BACK;
        if (is_held_back) {
            held_back += node->capacity + OVERHEAD;
        } else {
            uintptr_t start = node->block.start, end = start + node->capacity;
            released_from = start < released_from ? start : released_from;
            released_to = end > released_to ? end : released_to;
        }
    }
    varplace_unlock(&blocks_lock);
    return is_held_back;
}

static void release(void *block)
{
    unsigned number = 0;
    if (!forget(block, &number))
        free_unseen(block);
    note_freed(number);
}

/* The real realloc would free the old block at once. Room to spare keeps a block that grows in small steps cheap. */
static void *resize_holding_back(void *old, size_t size)
{
    varplace_lock(&blocks_lock);
    struct node *node = node_of(old);
    int is_live = node && node->block.state == VARPLACE_LIVE, fits = is_live && size && size <= node->capacity;
    size_t old_size = is_live ? node->block.size : 0;
    if (fits) {
        node->block.size = size;
        node->block.caller = caller;
    }
    varplace_unlock(&blocks_lock);
    if (!is_live)
        return remember(resize_unseen(old, size), size);
    if (fits) {
        count((uintptr_t)old, size);
        return old;
    }
    size_t capacity = size < (1u << 20) ? size + size / 2 : size < (1u << 30) ? size + size / 8 : size;
    char *moved = size ? remember_with_room(allocate_unseen(capacity), size, capacity) : NULL;
    for (size_t byte = 0; moved && byte < old_size; byte++)
        moved[byte] = ((const volatile char *)old)[byte];
    if (moved || !size)
        release(old);
    return moved;
}

/* The old block is marked free before the call, as another thread may get its memory at once. */
static void *resize(void *old, size_t size)
{
    if (HOLDS_MEMORY_BACK)
        return resize_holding_back(old, size);
    struct varplace_block before;
    int is_known = old && varplace_find_block((uintptr_t)old, &before);
    unsigned number = 0;
    forget(old, &number);
    void *resized = resize_unseen(old, size);
    if (!resized && size && is_known) {
        remember(old, before.size);
        varplace_lock(&blocks_lock);
        struct node *node = node_of(old);
        if (node)
            node->block.number = number;
        varplace_unlock(&blocks_lock);
    } else {
        note_freed(number);
    }
    return remember(resized, size);
}

/* The caller holds the lock. */
static struct varplace_block *block_around(uintptr_t address)
{
    struct node *node = last_at_or_below(address);
    return node && address - node->block.start <= node->block.size ? &node->block : NULL;
}

int varplace_find_block(uintptr_t address, struct varplace_block *block)
{
    varplace_lock(&blocks_lock);
    const struct varplace_block *found = block_around(address);
    if (found)
        *block = *found;
    varplace_unlock(&blocks_lock);
    return found != NULL;
}

unsigned varplace_number_block(uintptr_t address)
{
    static unsigned last_number;
    varplace_lock(&blocks_lock);
    struct varplace_block *block = block_around(address);
    int is_live = block && block->state == VARPLACE_LIVE;
    if (is_live && !block->number) {
        block->number = ++last_number;
        varplace_write(&(struct varplace_record){
            VARPLACE_BLOCK, block->number, {block->start, block->size, block->caller, block->is_displaced}});
    }
    unsigned number = is_live ? block->number : 0;
    varplace_unlock(&blocks_lock);
    return number;
}

void varplace_heap_peaks(int64_t *own, int64_t *all)
{
    *own = peak[0];
    *all = peak[1];
}

/* runner.rs adds one of these for each allocator. */
#define VARPLACE_NOTE_CALLER(name) \
    VARPLACE_WRAP(name, uintptr_t outer = caller; caller = outer ? outer : (uintptr_t)__builtin_return_address(0), caller = outer)

#ifdef __linux__
#include <linux/auxvec.h>

/* glibc calls whichever malloc the program has. Weak, so that the program's own one wins. */
#define REPLACES __attribute__((weak))

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void *__libc_valloc(size_t size);
void *__libc_pvalloc(size_t size);
void __libc_free(void *block);
unsigned long __getauxval(unsigned long type);

static void *allocate_unseen(size_t size)
{
    return __libc_malloc(size);
}

static void *resize_unseen(void *old, size_t size)
{
    return __libc_realloc(old, size);
}

static void free_unseen(void *block)
{
    __libc_free(block);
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
    return resize(old, size);
}

REPLACES void *memalign(size_t alignment, size_t size)
{
    return remember(__libc_memalign(alignment, size), size);
}

REPLACES void *aligned_alloc(size_t alignment, size_t size)
{
    return remember(__libc_memalign(alignment, size), size);
}

REPLACES void *valloc(size_t size)
{
    return remember(__libc_valloc(size), size);
}

/* It is asked for whole pages. */
REPLACES void *pvalloc(size_t size)
{
    size_t page = __getauxval(AT_PAGESZ);
    return remember(__libc_pvalloc(size), (size + page - 1) & ~(page - 1));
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
    release(block);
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
    depth++;
    void *block = __real__malloc_r(_impure_ptr, size);
    depth--;
    return block;
}

static void *resize_unseen(void *old, size_t size)
{
    depth++;
    void *resized = __real__realloc_r(_impure_ptr, old, size);
    depth--;
    return resized;
}

static void free_unseen(void *block)
{
    __real__free_r(_impure_ptr, block);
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
    return depth ? __real__realloc_r(context, old, size) : resize(old, size);
}

void __wrap__free_r(struct _reent *context, void *block)
{
    if (depth)
        __real__free_r(context, block);
    else
        release(block);
}

#endif
