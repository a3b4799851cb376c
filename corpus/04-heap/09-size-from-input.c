/* # A size that is known only at run time
 *
 * A section's size is fixed when the program is linked, and a block's need not be. This program
 * reads a count and allocates just that many numbers. The `stdin` directive gives it the input
 * 5, so the block has 20 bytes.
 */

/* varplace: stdin "5\n" */
#include <stdio.h>
#include <stdlib.h>

int *samples;                                  /* .bss */

int main(void)
{
    unsigned count;

    if (scanf("%u", &count) != 1)
        return 1;
    samples = calloc(count, sizeof *samples);  /* -> heap, 20 bytes */
    printf("%p\n", (void *)samples);
    free(samples);
    return 0;
}
