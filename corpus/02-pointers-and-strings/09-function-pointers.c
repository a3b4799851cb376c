/* # A function pointer is data
 *
 * A pointer to a function is an ordinary variable that holds an address in `.text`. Unless it
 * is `const` it lies in writable memory, where a stray write can redirect the call.
 */

#include <stdio.h>

int twice(int n)                     /* .text */
{
    return 2 * n;
}

int (*handler)(int) = twice;         /* .data -> .text */
int (*const fallback)(int) = twice;  /* read-only-data -> .text */
int (*hook)(int);                    /* .bss */

int main(void)
{
    hook = fallback;                 /* -> .text */
    printf("%d\n", handler(hook(1)));
    return 0;
}
