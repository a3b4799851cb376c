/* # An unused `malloc` is deleted
 *
 * The compiler knows what `malloc` and `free` do. If a block is freed without ever being used,
 * it removes both calls. The program asks the allocator how much is in use, and finds the block
 * there only at `O0`. A test that allocates just to see what happens may therefore be testing
 * nothing.
 *
 * From version 21, clang keeps variables alive at `Og` for the debugger, and this block with
 * them.
 */

/* varplace: run at O0 O1 O2 O3 Os */
#include <assert.h>
#include <malloc.h>
#include <stdlib.h>

#ifdef __GLIBC__
#define mallinfo mallinfo2
#endif

int main(void)
{
    size_t before = mallinfo().uordblks;
    /* heap, 1000 bytes; -> optimized-out when optimized; -> heap at Og under clang >= 21 */
    char *block = malloc(1000);
    size_t after = mallinfo().uordblks;

    free(block);
#ifdef __OPTIMIZE__
    assert(after == before);
#else
    assert(after >= before + 1000);
#endif
    return 0;
}
