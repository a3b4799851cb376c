/* Evidence on Linux: a shared mapping, which outlives a crash and which no output can disturb. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "evidence.h"

#define MOST_RECORDS 65536

struct evidence {
    struct varplace_record records[MOST_RECORDS];
    uint32_t count;
};

char varplace_anchor;
static struct evidence *evidence;

__attribute__((constructor(101))) static void open_evidence(void)
{
    int file = open("../evidence", O_RDWR | O_CREAT, 0600);
    if (file < 0)
        return;
    if (ftruncate(file, sizeof *evidence) == 0) {
        void *mapping = mmap(NULL, sizeof *evidence, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        evidence = mapping == MAP_FAILED ? NULL : mapping;
    }
    close(file);
    varplace_write(&(struct varplace_record){VARPLACE_STARTED, 0, {(uintptr_t)&varplace_anchor}});
}

void varplace_write(const struct varplace_record *record)
{
    if (!evidence)
        return;
    uint32_t index = __atomic_fetch_add(&evidence->count, 1, __ATOMIC_RELAXED);
    if (index >= MOST_RECORDS)
        index = MOST_RECORDS - 1;
    struct varplace_record *slot = &evidence->records[index];
    for (int value = 0; value < 5; value++)
        slot->values[value] = record->values[value];
    slot->site = record->site;
    /* Last, so that a record cut short by a kill has no kind. */
    __atomic_store_n(&slot->kind, index == MOST_RECORDS - 1 ? VARPLACE_TOO_MANY : record->kind, __ATOMIC_RELEASE);
}
