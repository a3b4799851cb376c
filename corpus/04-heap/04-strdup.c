/* # `strdup` allocates for you
 *
 * `strdup` allocates a block for a string and its NUL, and copies them in. The literal stays in
 * `.rodata`. The copy is on the heap, where it may be changed and must be freed.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *original = "hello";     /* .data -> .rodata */

int main(void)
{
    char *copy = strdup(original);  /* heap, 6 bytes */

    if (!copy)
        return 1;
    copy[0] = 'j';
    printf("%s %s\n", original, copy);
    free(copy);
    return 0;
}
