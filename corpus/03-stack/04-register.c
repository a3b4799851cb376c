/* # The `register` keyword
 *
 * In C, `register` forbids taking a variable's address and is otherwise a hint. It shows only
 * at `O0`, where a scalar that is in use would get a stack slot: gcc follows the hint there,
 * and clang ignores it. When optimising, both choose registers by themselves and treat the two
 * variables below alike.
 */

#include <stdio.h>

unsigned hash(const char *text)
{
    register unsigned mixed = 5381;  /* register; stack at O0 under clang */
    unsigned summed = 0;             /* stack; register when optimized */

    for (; *text; text++) {
        mixed = mixed * 33 + *text;
        summed += mixed;
    }
    return mixed ^ summed;
}

int main(void)
{
    printf("%u\n", hash("register"));
    return 0;
}
