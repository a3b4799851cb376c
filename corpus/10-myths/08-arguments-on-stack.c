/* # "Arguments travel on the stack"
 *
 * **Often written:** The caller pushes the arguments on the stack, and the result comes back
 * there.
 *
 * **Measured:** On m32 arguments do, unless the function is static and optimised. On m64 the
 * first six integer arguments travel in registers, and on ARM the first four; at `O0` the
 * function spills them to its frame, which is what a debugger shows. An `int` result comes back
 * in a register on all three. A struct may not: on m32 even one of a single byte [goes through
 * memory](14-small-struct-result.c).
 */

#include <stdio.h>

/* a: stack; register when optimized; stack on m32 */
__attribute__((noinline)) int exported(int a)
{
    return a * a;
}

/* b: stack; register when optimized */
__attribute__((noinline)) static int hidden(int b)
{
    return b * b + 1;
}

int main(int argc, char **argv)
{
    (void)argv;
    printf("%d %d\n", exported(argc), hidden(argc));
    return 0;
}
