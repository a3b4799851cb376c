/* # "Everything `const` is read-only data"
 *
 * **Often written:** A `const` variable is stored in read-only memory, even when it is a local.
 *
 * **Measured:** A const local scalar is on the stack, and so is a const local aggregate whose
 * address is taken. gcc can put other const aggregates in `.rodata`, even at `O0`, where clang
 * copies them to the stack.
 *
 * Each call must have an object with an address of its own. A compiler shares one copy only
 * when it is sure that the program cannot tell. gcc treats a variable index as taking the
 * address, and clang's optimiser does not. To be sure of `.rodata`, write `static const`.
 */

#include <stdio.h>

int main(int argc, char **argv)
{
    const int limit = argc + 3;                 /* stack */
    const int answer = 42;                      /* stack */
    const char passed[] = "on the stack";       /* stack */
    const int indexed[4] = {2, 3, 5, 7};        /* stack at O0; stack under gcc */
    static const char certain[] = "read-only";  /* .rodata */

    /* .rodata; stack under clang; optimized-out when optimized */
    const int picked[4] = {1, 4, 9, 16};

    (void)argv;
    printf("%d %d %d\n", answer, indexed[limit & 3], picked[2]);
    printf("%s %s\n", passed, certain);
    return 0;
}
