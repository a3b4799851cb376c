/* # `malloc` returns a heap block
 *
 * `malloc` finds a block of at least the size requested and returns its address, or `NULL` if
 * it cannot. The contents start out indeterminate, and the block is yours until you pass it to
 * `free`.
 */

#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    char *label = malloc(40);  /* heap, 40 bytes */

    if (!label)
        return 1;
    snprintf(label, 40, "item %d", 7);
    puts(label);
    free(label);
    return 0;
}
