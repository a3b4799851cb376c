/* # Which side of the star is `const`
 *
 * `const char *` is a writable pointer to characters that it may not change, so the pointer is
 * in `.data`. `char *const` is a pointer that cannot itself change, so the pointer is read-only
 * data, whatever it points at. The claim `read-only-data` covers both `.rodata` and
 * `.data.rel.ro`, which the toolchain chapter explains.
 */

#include <stdio.h>

char buffer[] = "draft";           /* .data */

const char *movable = "first";     /* .data -> .rodata */
char *const pinned = buffer;       /* read-only-data -> .data */
const char *const both = "final";  /* read-only-data -> .rodata */
const char *viewer = buffer;       /* .data -> .data -- const does not move the pointee */

int main(void)
{
    movable++;
    pinned[0] = 'c';
    printf("%s %s %s %s\n", movable, pinned, both, viewer);
    return 0;
}
