/* # `-fno-zero-initialized-in-bss`
 *
 * This flag stores an explicit zero in `.data`, where a tool can patch it in the file. gcc
 * tells an explicit zero from a missing initialiser, and leaves a variable with none in `.bss`.
 * clang does not tell them apart, and moves both.
 */

/* varplace: flags -fno-zero-initialized-in-bss */
#include <stdio.h>

int written_zero = 0;  /* .data */
int implied_zero;      /* .bss; .data under clang */

int main(void)
{
    printf("%d %d\n", written_zero, implied_zero);
    return 0;
}
