/* # "A static local is in the data segment"
 *
 * **Often written:** `static int c = 0;` is initialised, so it is in the data segment, and so
 * is a static local with no initialiser.
 *
 * **Measured:** Both are in `.bss`. Only an initial value other than zero puts one in `.data`.
 *
 * Some texts use "data segment" for `.data` and `.bss` together. The difference matters,
 * because only `.data` takes room in the file.
 */

#include <stdio.h>

void count(void)
{
    static int c = 0;  /* .bss */
    static int d;      /* .bss */
    static int e = 1;  /* .data */

    printf("%d %d %d\n", c++, d++, e++);
}

int main(void)
{
    count();
    count();
    return 0;
}
