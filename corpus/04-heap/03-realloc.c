/* # `realloc` resizes a block
 *
 * `realloc` returns a block of the new size that starts with the old contents. It may be at a
 * new address, so after a successful call only the returned pointer is valid. After a failed
 * one the old block is still there, which is why the result goes in a second variable.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void)
{
    char *small = malloc(8);            /* heap, 8 bytes */
    if (!small)
        return 1;
    strcpy(small, "short");

    char *large = realloc(small, 200);  /* heap, 200 bytes */
    if (!large) {
        free(small);
        return 1;
    }
    puts(strcat(large, " no longer"));
    free(large);
    return 0;
}
