/* # Code is in `.text`
 *
 * A function's machine instructions go in `.text`, which can be read and executed. It makes no
 * difference whether the function is `static`. One wrinkle: from `O2` up and at `Os`, gcc puts
 * `main` in an input section called `.text.startup`, but the linker folds that into `.text`
 * too.
 */

#include <stdio.h>

int square(int n)                                 /* .text */
{
    return n * n;
}

__attribute__((noinline)) static int cube(int n)  /* .text */
{
    return n * square(n);
}

/* .text, from .text; from .text.startup at O2 O3 Os under gcc */
int main(void)
{
    for (int n = 1; n <= 20; n++)
        printf("%d %d\n", square(n), cube(n));
    return 0;
}
