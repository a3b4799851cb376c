/* # `calloc` returns a zeroed block
 *
 * `calloc` multiplies a count by a size and returns that many bytes, all zero. Being zero does
 * not put them in `.bss`: the block comes from the same heap as one from `malloc`.
 */

/* varplace: run */
#include <assert.h>
#include <stdlib.h>

int *bins;

int main(void)
{
    bins = calloc(10, sizeof *bins);  /* heap, 40 bytes */
    assert(bins);
    for (int i = 0; i < 10; i++)
        assert(bins[i] == 0);
    free(bins);
    return 0;
}
