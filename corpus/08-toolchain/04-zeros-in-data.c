/* # `-fno-zero-initialized-in-bss`
 *
 * This flag makes gcc tell an explicit zero from a missing initialiser. The explicit zero is
 * stored in `.data`, where a tool can patch it in the file. A variable with no initialiser
 * stays in `.bss`.
 */

/* varplace: flags -fno-zero-initialized-in-bss */
#include <stdio.h>

int written_zero = 0;  /* .data */
int implied_zero;      /* .bss */

int main(void)
{
    printf("%d %d\n", written_zero, implied_zero);
    return 0;
}
