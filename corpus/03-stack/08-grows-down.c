/* # The stack grows down
 *
 * On x86 and ARM a called function's frame lies at lower addresses than its caller's. That
 * comes from the ABI, and C says nothing about it. The test needs two real frames, so
 * `noinline` keeps the compiler from merging the functions.
 */

/* varplace: run */
#include <assert.h>
#include <stdint.h>

__attribute__((noinline)) void callee(int *outer)
{
    int inner = *outer;  /* stack */

    assert((uintptr_t)&inner < (uintptr_t)outer);
}

int main(void)
{
    int outer = 0;  /* stack */

    callee(&outer);
    return 0;
}
