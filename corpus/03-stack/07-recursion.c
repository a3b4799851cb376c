/* # One static, many locals
 *
 * Every call in a recursion has a frame of its own, so every call's local has a new address. A
 * static local is one object, and all the calls see it at the same address.
 */

/* varplace: run */
#include <assert.h>
#include <stdint.h>

void descend(int *outer_local, int *outer_shared)
{
    static int shared;     /* .bss */
    int local = ++shared;  /* stack */

    if (outer_local) {
        assert((uintptr_t)&shared == (uintptr_t)outer_shared);
        assert((uintptr_t)&local != (uintptr_t)outer_local);
        assert(*outer_local == local - 1);
    }
    if (local < 5)
        descend(&local, &shared);
    assert(shared == 5);
}

int main(void)
{
    descend(0, 0);
    return 0;
}
