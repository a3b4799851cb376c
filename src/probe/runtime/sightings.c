/* Keeps one record for each thing that a site points at, however often and wherever inside it. */
#include "evidence.h"

/* Every site has room of its own. Beyond that, all share. */
#define OWN_ROOM 32
#define SHARED_ROOM 16384
#define COUNTED_SIZES 16384
/* For each site, as in probe/blocks.rs. */
#define MOST_LINKS 8
#define LONG_DISTANCE (1u << 24)

/* As in probe/plan.rs: a boundary has its space in the top bits, and below them its offset plus ZERO_OFFSET. */
#define OFFSET_BITS 40
#define ZERO_OFFSET ((int64_t)1 << (OFFSET_BITS - 1))

static const uint64_t *boundaries;
static size_t boundary_count, slot_count;
static struct varplace_record **slots;
static unsigned *used_by_site, used_of_shared, counted_sizes;
static int holds_memory_back;
/* NULL unless the plan says to follow blocks. */
static unsigned *links_by_site;
static unsigned link_count;
static volatile char slots_lock;

/* A constructor of the program's may get here first. */
__attribute__((constructor(102))) static void prepare(void)
{
    static int is_prepared;
    if (is_prepared)
        return;
    is_prepared = 1;
    const uint64_t *plan = varplace_read_plan();
    if (plan) {
        size_t sites = (size_t)plan[0];
        holds_memory_back = plan[1] & 1;
        boundary_count = (size_t)plan[2];
        boundaries = plan + 3;
        for (slot_count = 1; slot_count < (SHARED_ROOM + COUNTED_SIZES + (OWN_ROOM + MOST_LINKS + 2) * sites) * 3 / 2;)
            slot_count *= 2;
        used_by_site = varplace_reserve((sites + 1) * sizeof *used_by_site);
        slots = used_by_site ? varplace_reserve(slot_count * sizeof *slots) : NULL;
        links_by_site = slots && plan[1] & 2 ? varplace_reserve((sites + 1) * sizeof *links_by_site) : NULL;
    }
    if (!slots)
        varplace_write(&(struct varplace_record){VARPLACE_FULL, 0, {0}});
}

int varplace_holds_memory_back(void)
{
    prepare();
    return holds_memory_back;
}

/* A span is one boundary, or all that lies between two. Returns 0 outside the space's first and last boundary. */
int varplace_find_span(unsigned space, int64_t offset, uint32_t *span)
{
    prepare();
    if (offset < -ZERO_OFFSET || offset >= ZERO_OFFSET)
        return 0;
    uint64_t wanted = (uint64_t)space << OFFSET_BITS | (uint64_t)(offset + ZERO_OFFSET);
    size_t low = 0, high = boundary_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (boundaries[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == boundary_count || boundaries[low] >> OFFSET_BITS != space)
        return 0;
    int is_boundary = boundaries[low] == wanted;
    *span = (uint32_t)(2 * low) + (uint32_t)is_boundary;
    return is_boundary || (low > 0 && boundaries[low - 1] >> OFFSET_BITS == space);
}

/* Where the record with this key is, or would go. */
static struct varplace_record **slot_for(unsigned kind, unsigned site, int64_t first, int64_t second)
{
    uint32_t hash = ((site * 32 + kind) * 0x9E3779B1u + (uint32_t)first) * 0x85EBCA6Bu;
    hash = ((hash ^ hash >> 15) + (uint32_t)second) * 0x9E3779B1u;
    for (size_t index = hash ^ hash >> 16;; index++) {
        struct varplace_record **slot = &slots[index & (slot_count - 1)];
        const struct varplace_record *kept = *slot;
        if (!kept || (kept->kind == kind && kept->site == site && kept->values[0] == first && kept->values[1] == second))
            return slot;
    }
}

static void write_once(unsigned kind, unsigned site)
{
    struct varplace_record **slot = slot_for(kind, site, 0, 0);
    if (!*slot)
        *slot = varplace_write(&(struct varplace_record){kind, site, {0}});
}

static int take_room(unsigned site)
{
    unsigned *used = used_by_site[site] < OWN_ROOM ? &used_by_site[site] : &used_of_shared;
    if (*used == SHARED_ROOM)
        return 0;
    ++*used;
    return 1;
}

void varplace_report(unsigned kind, unsigned site, int64_t first, int64_t second, int64_t value)
{
    prepare();
    if (!slots)
        return;
    kind |= varplace_lacks << VARPLACE_LACKS_SHIFT;
    varplace_lock(&slots_lock);
    struct varplace_record **slot = slot_for(kind, site, first, second);
    if (!*slot && take_room(site))
        *slot = varplace_write(&(struct varplace_record){kind, site, {first, second, value, value}});
    else if (!*slot)
        write_once(VARPLACE_TOO_MANY, site);
    else if (value < (*slot)->values[2])
        (*slot)->values[2] = value;
    else if (value > (*slot)->values[3])
        (*slot)->values[3] = value;
    varplace_unlock(&slots_lock);
}

/* `holder` is where the pointer itself lies. */
void varplace_report_link(unsigned site, uintptr_t holder, uintptr_t address)
{
    if (!links_by_site || links_by_site[site] > MOST_LINKS)
        return;
    unsigned from = varplace_number_block(holder), to = varplace_number_block(address);
    if (!from && !to)
        return;
    varplace_lock(&slots_lock);
    struct varplace_record **slot = slot_for(VARPLACE_LINK, site, to, from);
    if (!*slot && links_by_site[site]++ <= MOST_LINKS) {
        int64_t count_and_lacks = ++link_count | (int64_t)varplace_lacks << 32;
        *slot = varplace_write(&(struct varplace_record){VARPLACE_LINK, site, {to, from, count_and_lacks, holder}});
    }
    varplace_unlock(&slots_lock);
}

void varplace_report_freed(unsigned number)
{
    varplace_write(&(struct varplace_record){VARPLACE_BLOCK_FREED, number, {link_count}});
}

/* Hashes the distances from each block to the next, which are the same in every run that lays its heap out alike.
 * The system picks the distance to a mapping at random, so of a long one only the direction counts. */
static uint32_t hash_layout(uintptr_t start)
{
    static uintptr_t previous;
    static uint32_t hash;
    uintptr_t distance = start < previous ? previous - start : start - previous;
    uint32_t step = previous && distance < LONG_DISTANCE ? (uint32_t)distance : LONG_DISTANCE;
    hash = ((hash ^ hash >> 15) + 2 * step + (start < previous)) * 0x9E3779B1u;
    previous = start;
    return hash;
}

void varplace_count_allocation(uintptr_t start, size_t size, uintptr_t caller)
{
    prepare();
    if (!slots)
        return;
    varplace_lock(&slots_lock);
    struct varplace_record **slot = slot_for(VARPLACE_ALLOCATED, 0, (int64_t)size, caller);
    uint32_t layout = hash_layout(start);
    if (*slot) {
        (*slot)->values[2]++;
        (*slot)->values[3] += layout;
    } else if (counted_sizes < COUNTED_SIZES) {
        counted_sizes++;
        *slot = varplace_write(&(struct varplace_record){VARPLACE_ALLOCATED, 0, {(int64_t)size, caller, 1, layout}});
    } else {
        write_once(VARPLACE_UNCOUNTED, 0);
    }
    varplace_unlock(&slots_lock);
}
