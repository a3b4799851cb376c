/* # A static that is never written becomes read-only
 *
 * If nothing writes to a `static` variable and its address does not escape, gcc treats it as
 * `const` from `Og` up. The table below moves from `.data` to `.rodata` with no change to the
 * source. A global gets no such treatment, since another file might write to it.
 */

#include <stdio.h>

static int hidden[4] = {2, 3, 5, 7};  /* .data; .rodata when optimized */
int exported[4] = {1, 4, 9, 16};      /* .data */

int main(int argc, char **argv)
{
    (void)argv;
    printf("%d %d\n", hidden[argc & 3], exported[argc & 3]);
    return 0;
}
