/* # A null pointer is in `.bss`
 *
 * On these targets a null pointer is all zero bits, so a global pointer that starts as `NULL`
 * goes in `.bss`, as does one with no initialiser. A pointer to a zeroed variable is another
 * matter: its value is an address, which is not zero.
 */

#include <stdio.h>

int slot;                /* .bss */
int *unset;              /* .bss */
int *nothing = NULL;     /* .bss */
int *something = &slot;  /* .data -> .bss */

int main(void)
{
    printf("%d %d\n", unset == nothing, *something);
    return 0;
}
