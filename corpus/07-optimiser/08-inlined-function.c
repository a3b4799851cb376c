/* # An inlined function has no code of its own
 *
 * When every call of a `static` function has been replaced by a copy of its body, the function
 * itself is dropped. A static variable inside it is not copied: there is still exactly one, in
 * its usual section.
 */

#include <stdio.h>

static int next_id(void)    /* .text; optimized-out at O1 O2 O3 Os */
{
    static int last = 100;  /* .data */

    return ++last;
}

int main(void)
{
    for (int i = 0; i < 3; i++)
        printf("%d\n", next_id());
    return 0;
}
