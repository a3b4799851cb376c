/* # A large block is mapped elsewhere
 *
 * glibc serves small requests from the area between the end of `.bss` and the *program break*,
 * which `sbrk(0)` returns. For a large one, by default 128 KiB or more, it asks the kernel for
 * a separate mapping. That block is outside the area that `/proc/self/maps` labels `[heap]`.
 * varplace calls both `heap`, since both came from `malloc`.
 */

/* varplace: targets m64 m32 */
/* varplace: run */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

extern char end[];

int is_below_break(uintptr_t address)
{
    return (uintptr_t)end <= address && address < (uintptr_t)sbrk(0);
}

int main(void)
{
    char *small = malloc(100);      /* heap, 100 bytes */
    char *large = malloc(1 << 20);  /* heap, 1048576 bytes */

    assert(small && is_below_break((uintptr_t)small));
    assert(large && !is_below_break((uintptr_t)large));
    free(large);
    free(small);
    return 0;
}
