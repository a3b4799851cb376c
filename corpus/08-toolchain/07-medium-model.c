/* # Large data under `-mcmodel=medium`
 *
 * By default, x86-64 code reaches its data with 32-bit offsets, so everything must fit in 2
 * GiB. The medium model lifts that limit by moving objects larger than 64 KiB to sections of
 * their own, which are addressed with 64 bits. Small objects stay where they were.
 */

/* varplace: targets m64 */
/* varplace: flags -mcmodel=medium */
#include <stdio.h>

char small[1000];                      /* .bss */
char large_zeroed[100000];             /* .lbss */
char large_preset[100000] = {1};       /* .ldata */
const char large_fixed[100000] = {2};  /* .lrodata */

int main(void)
{
    printf("%d %d %d %d\n", small[0], large_zeroed[0], large_preset[0], large_fixed[0]);
    return 0;
}
