/* # Equal constants merge
 *
 * From `O2` up, and at `Os`, gcc keeps one copy of equal `static const` objects, provided that
 * it can see that their addresses do not matter. Both names then stand for the same bytes in
 * `.rodata`. Compare the two reports: the tables take 32 bytes at `O1` and 16 at `O2`.
 *
 *     varplace size corpus/07-optimiser/06-merged-tables.c --level O1,O2
 */

#include <stdio.h>

static const int widths[4] = {8, 16, 32, 64};   /* .rodata, 16 bytes */
static const int heights[4] = {8, 16, 32, 64};  /* .rodata, 16 bytes */

int main(int argc, char **argv)
{
    (void)argv;
    printf("%d %d\n", widths[argc & 3], heights[(argc + 1) & 3]);
    return 0;
}
