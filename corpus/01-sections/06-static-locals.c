/* # The same four forms inside a function
 *
 * A `static` variable in a function lasts for the whole run, so it is placed exactly like a
 * global: initialised in `.data`, zero or uninitialised in `.bss`, const in `.rodata`. Only its
 * name is local. Its initialiser takes effect once, before `main`, and not at each call.
 */

#include <stdio.h>

int next_ticket(void)
{
    static int number = 100;                    /* .data */
    static int calls = 0;                       /* .bss */
    static int total;                           /* .bss */
    static const int steps[4] = {1, 2, 5, 10};  /* .rodata, 16 bytes */

    number += steps[calls++ & 3];
    total += number;
    return total;
}

int main(void)
{
    printf("%d\n", next_ticket());
    printf("%d\n", next_ticket());
    return 0;
}
