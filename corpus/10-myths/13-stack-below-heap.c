/* # "The stack follows `.bss` and grows up"
 *
 * **Often written:** The stack comes right after `.bss` and grows upwards, and the heap comes
 * after the stack.
 *
 * **Measured:** The reverse. The heap follows `.bss` and grows up; the stack is above it and
 * grows down.
 *
 * On a microcontroller the linker script and start-up code decide where each one starts, and
 * some do put the stack first. It still grows down.
 */

/* varplace: run */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

char *first, *second;     /* .bss */

__attribute__((noinline)) void deeper(int *outer)
{
    int inner = *outer;   /* stack */

    assert((uintptr_t)&first < (uintptr_t)first);
    assert((uintptr_t)first < (uintptr_t)second);
    assert((uintptr_t)second < (uintptr_t)&inner);
    assert((uintptr_t)&inner < (uintptr_t)outer);
}

int main(void)
{
    int outer = 0;        /* stack */

    first = malloc(32);   /* heap */
    second = malloc(32);  /* heap */
    deeper(&outer);
    free(second);
    free(first);
    return 0;
}
