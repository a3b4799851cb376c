/* # "`malloc` hands out `.bss`"
 *
 * **Often written:** Dynamically allocated memory comes from the `.bss` section.
 *
 * **Measured:** The size of `.bss` is fixed at link time, and the symbol `end` marks where it
 * stops. Blocks from `malloc` lie beyond that, in memory that the allocator obtains while the
 * program runs.
 */

/* varplace: run */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

extern char end[];

char *block;             /* .bss -- the pointer, not the block */

int main(void)
{
    block = malloc(64);  /* -> heap, 64 bytes */

    assert((uintptr_t)&block < (uintptr_t)end);
    assert((uintptr_t)block >= (uintptr_t)end);
    free(block);
    return 0;
}
