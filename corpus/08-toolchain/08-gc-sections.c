/* # `--gc-sections` removes unused globals
 *
 * The linker keeps or drops whole input sections. `-fdata-sections` and `-ffunction-sections`
 * give every object a section of its own, and `--gc-sections` drops those that cannot be
 * reached from the entry point. It works even at `O0`, and a use by a dead function does not
 * count.
 */

/* varplace: flags -fdata-sections -ffunction-sections -Wl,--gc-sections */
#include <stdio.h>

int wanted = 1;       /* .data */
int unwanted = 2;     /* optimized-out */
int debug_calls;      /* optimized-out */

int debug_hook(void)  /* optimized-out */
{
    return ++debug_calls;
}

int main(void)        /* .text */
{
    printf("%d\n", wanted);
    return 0;
}
