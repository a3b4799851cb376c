/* # A PIE needs `.data.rel.ro`
 *
 * A position-independent executable is loaded at a different address at every run, so a
 * constant that holds an address is not known until then. It goes in `.data.rel.ro`, which the
 * dynamic loader fills in and then makes read-only. The corpus builds m64 and m32 with
 * `-fPIE -pie`. The ARM image has fixed addresses, and needs only `.rodata`.
 */

#include <stdio.h>

int counter;                    /* .bss */
const int limit = 10;           /* .rodata -- holds no address */
int *const nowhere = NULL;      /* .rodata -- nor does this */
int *const current = &counter;  /* .data.rel.ro; .rodata on arm */

int main(void)
{
    printf("%d %d\n", *current < limit, current == nowhere);
    return 0;
}
