/* # Equal constants merge
 *
 * The optimiser keeps one copy of equal `static const` objects, provided that it can see that
 * their addresses do not matter. gcc does so from `O2` up and at `Os`, and clang whenever it
 * optimises. Both names then stand for the same bytes in `.rodata`. The program cannot test
 * this, as comparing the addresses would make them matter, but `same as` reads them from the
 * image. With gcc the tables take 32 bytes at `O1` and 16 at `O2`:
 *
 *     varplace size corpus/07-optimiser/06-merged-tables.c --level O1,O2
 */

#include <stdio.h>

static const int widths[4] = {8, 16, 32, 64};  /* .rodata, 16 bytes */

/* .rodata, 16 bytes, not same as widths;
   same as widths when optimized; not same as widths at Og O1 under gcc */
static const int heights[4] = {8, 16, 32, 64};

int main(int argc, char **argv)
{
    (void)argv;
    printf("%d %d\n", widths[argc & 3], heights[(argc + 1) & 3]);
    return 0;
}
