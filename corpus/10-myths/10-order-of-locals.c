/* # "Later locals have lower addresses"
 *
 * **Often written:** The stack grows down, so each local lies below the one declared before it.
 *
 * **Measured:** The order within a frame is the compiler's choice. A frame is reserved in one
 * step, and gcc is free to arrange it. The array below has two neighbours in the source, yet at
 * `O2`, `O3` and `Os` gcc sorts by size and puts both on the same side of it. At lower levels
 * it may well keep the source's order, which is how the myth survives.
 */

/* varplace: run at O2 O3 Os */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>

int main(void)
{
    int first;        /* stack */
    char middle[64];  /* stack */
    int last;         /* stack */

    sscanf("1 two 3", "%d %63s %d", &first, middle, &last);

    int falls_once = (uintptr_t)middle < (uintptr_t)&first;
    int falls_again = (uintptr_t)&last < (uintptr_t)middle;
    assert(falls_once != falls_again);
    return 0;
}
