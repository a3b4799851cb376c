/* # `static` changes linkage, not section
 *
 * At file scope, `static` hides a name from other files. It does not pick a section: each pair
 * below lands in the same one. Hiding a variable does let the optimiser see every use of it,
 * and the optimiser chapter shows what follows from that.
 */

#include <stdio.h>

int shared_level = 5;                      /* .data */
static int hidden_level = 5;               /* .data */

int shared_count;                          /* .bss */
static int hidden_count;                   /* .bss */

const char shared_unit[] = "metres";       /* .rodata */
static const char hidden_unit[] = "feet";  /* .rodata */

int main(void)
{
    while (shared_level-- > 0)
        printf("%d %s\n", shared_count++, shared_unit);
    while (hidden_level-- > 0)
        printf("%d %s\n", hidden_count++, hidden_unit);
    return 0;
}
