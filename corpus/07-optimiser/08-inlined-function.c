/* # An inlined function has no code of its own
 *
 * When every call of a `static` function has been replaced by a copy of its body, the function
 * itself is dropped. At `Og` clang inlines this one, and gcc keeps it for the debugger. A
 * static variable inside it is not copied: there is still exactly one, in its usual section.
 */

#include <stdio.h>

/* .text; optimized-out when optimized; .text at Og under gcc */
static int next_id(void)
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
