/* # On bare metal the stack runs into the heap
 *
 * A microcontroller usually has its heap and its stack at opposite ends of the same free RAM,
 * with no guard between them. Here `_sbrk`, from which newlib's `malloc` gets memory, starts
 * the heap 16 KiB below the stack, as on a small chip. A 32 KiB local then overwrites a heap
 * block. There is no fault, and the program exits normally.
 */

/* varplace: targets arm */
/* varplace: run */
#include <assert.h>
#include <stddef.h>
#include <stdlib.h>

void *_sbrk(ptrdiff_t growth)
{
    static char *top;
    if (!top)
        top = (char *)__builtin_frame_address(0) - 16 * 1024;
    top += growth;
    return top - growth;
}

__attribute__((noinline)) void use_too_much_stack(void)
{
    volatile char scratch[32 * 1024];  /* stack, 32768 bytes */
    for (size_t i = 0; i < sizeof scratch; i++)
        scratch[i] = 'X';
}

int main(void)
{
    volatile char *block = malloc(1);
    *block = 'A';
    use_too_much_stack();
    assert(*block == 'X');
    return 0;
}
