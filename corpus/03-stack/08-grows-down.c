/* # The stack grows down
 *
 * On x86 and ARM a called function's frame lies at lower addresses than its caller's. That
 * comes from the ABI, and C says nothing about it. The test needs two real frames, so `noipa`
 * keeps gcc from merging the functions.
 */

/* varplace: run */
#include <assert.h>
#include <stdint.h>

__attribute__((noipa)) void callee(int *outer)
{
    int inner = 0;  /* stack */

    assert((uintptr_t)&inner < (uintptr_t)outer);
}

int main(void)
{
    int outer = 0;  /* stack */

    callee(&outer);
    return 0;
}
