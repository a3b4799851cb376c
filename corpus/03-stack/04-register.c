/* # The `register` keyword
 *
 * In C, `register` forbids taking a variable's address and is otherwise a hint. gcc follows the
 * hint at `O0`, where every other local gets a stack slot. When optimising it chooses registers
 * by itself, and treats the two variables below alike.
 */

#include <stdio.h>

unsigned hash(const char *text)
{
    register unsigned mixed = 5381;  /* register */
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
