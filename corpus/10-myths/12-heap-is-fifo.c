/* # "The heap is first in, first out"
 *
 * **Often written:** The stack is last in, first out, and the heap is first in, first out.
 *
 * **Measured:** The heap has no order. Any block may be freed at any time, and its memory can
 * be reused while older and newer blocks stay in use. Here the middle one of three goes first,
 * and both glibc and newlib give its address to the next request of that size.
 */

/* varplace: run */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

char *oldest, *middle, *newest, *again;

int main(void)
{
    oldest = malloc(32);  /* heap */
    middle = malloc(32);  /* heap */
    newest = malloc(32);  /* heap */

    volatile uintptr_t hole = (uintptr_t)middle;
    free(middle);
    again = malloc(32);   /* heap */
    assert((uintptr_t)again == hole);

    free(newest);
    free(oldest);
    free(again);
    return 0;
}
