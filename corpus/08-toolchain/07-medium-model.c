/* # Large data under `-mcmodel=medium`
 *
 * By default, x86-64 code reaches its data with 32-bit offsets, so everything must fit in 2
 * GiB. The medium model lifts that limit by moving objects larger than 64 KiB to sections of
 * their own, which are addressed with 64 bits. Small objects stay where they were.
 *
 * clang has those sections only from version 17, and version 17 itself moves the small objects
 * too.
 */

/* varplace: targets m64 */
/* varplace: flags -mcmodel=medium */
#include <stdio.h>

char small[1000];                      /* .bss; .lbss under clang >= 17; .bss under clang >= 18 */
char large_zeroed[100000];             /* .lbss; .bss under clang < 17 */
char large_preset[100000] = {1};       /* .ldata; .data under clang < 17 */
const char large_fixed[100000] = {2};  /* .lrodata; .rodata under clang < 17 */

int main(void)
{
    printf("%d %d %d %d\n", small[0], large_zeroed[0], large_preset[0], large_fixed[0]);
    return 0;
}
