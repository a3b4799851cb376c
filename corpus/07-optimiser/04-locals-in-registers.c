/* # Locals move to registers
 *
 * At `O0` an ordinary local has a stack slot, and is loaded and stored at every use. The
 * optimiser keeps it in a register instead. A local stays in memory when it is `volatile`, or
 * when its address goes to code that the compiler cannot see.
 */

#include <stdio.h>

unsigned collatz_steps(const char *text)
{
    unsigned start = 1;                /* stack -- sscanf is given its address */
    sscanf(text, "%u", &start);

    volatile unsigned latest = start;  /* stack */
    unsigned steps = 0;                /* stack; register when optimized */
    for (; latest > 1; steps++)
        latest = latest % 2 ? 3 * latest + 1 : latest / 2;
    return steps;
}

int main(void)
{
    printf("%u\n", collatz_steps("27"));
    return 0;
}
