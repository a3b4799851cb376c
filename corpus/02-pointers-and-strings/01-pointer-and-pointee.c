/* # The pointer and the pointee
 *
 * A pointer is placed by its own declaration, like any other variable. What it points at has no
 * say in that, and can change from one line to the next. Here one pointer in `.data` visits
 * four places.
 */

#include <stdio.h>

int zeroed;                   /* .bss */
int preset = 1;               /* .data */
const int fixed = 2;          /* .rodata */
const int *cursor = &zeroed;  /* .data -> .bss */

int main(void)
{
    int local = 3;            /* stack */

    printf("%d\n", *cursor);
    cursor = &preset;         /* -> .data */
    printf("%d\n", *cursor);
    cursor = &fixed;          /* -> .rodata */
    printf("%d\n", *cursor);
    cursor = &local;          /* -> stack */
    printf("%d\n", *cursor);
    cursor = NULL;
    return 0;
}
