/* # Peak stack is in no column
 *
 * size(1) counts nothing for locals, because the stack that a program needs depends on how deep
 * its calls go. Here ten frames are alive at once, each with a 1000-byte array, so the peak is
 * over 10000 bytes. With `--run`, varplace fills the stack with a pattern and sees how much of
 * it was overwritten.
 *
 *     varplace size corpus/06-sizes/09-peak-stack.c --run
 */

/* varplace: run */
#include <assert.h>
#include <stdint.h>

uintptr_t deepest;

__attribute__((noinline)) int descend(int levels)
{
    volatile char buffer[1000];  /* stack, 1000 bytes */

    buffer[0] = 0;
    deepest = (uintptr_t)buffer;
    if (levels > 1)
        descend(levels - 1);
    return buffer[0];
}

int main(void)
{
    descend(10);
    assert((uintptr_t)__builtin_frame_address(0) - deepest >= 10000);
    return 0;
}
