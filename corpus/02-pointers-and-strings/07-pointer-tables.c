/* # Tables of pointers
 *
 * A table of strings is an array of pointers, with the text stored elsewhere. With only one
 * `const` the table is writable, and takes room in `.data`. A second `const` makes the table
 * read-only too. A two-dimensional array holds the text itself and needs no pointers, but pads
 * every row to the same length.
 */

#include <stdio.h>

const char *loose[] = {"red", "green", "blue"};       /* .data -> .rodata */
const char *const firm[] = {"red", "green", "blue"};  /* read-only-data -> .rodata */
const char flat[][6] = {"red", "green", "blue"};      /* .rodata, 18 bytes */

int main(void)
{
    loose[0] = "pink";
    for (int i = 0; i < 3; i++)
        printf("%s %s %s\n", loose[i], firm[i], flat[i]);
    return 0;
}
