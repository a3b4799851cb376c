/* # Then heap, shared libraries, stack
 *
 * Above the program's own sections Linux puts the heap, then shared libraries, then the stack.
 * Address randomisation changes the gaps at every run but keeps the order.
 * `gnu_get_libc_version` returns a string that lies inside the C library, which gives an
 * address there. This is the default layout; with `ulimit -s unlimited` the kernel may put the
 * libraries below the program.
 */

/* varplace: targets m64 m32 */
/* varplace: run */
#include <assert.h>
#include <gnu/libc-version.h>
#include <stdint.h>
#include <stdlib.h>

int zeroed;                    /* .bss */

int main(void)
{
    int local = 0;             /* stack */
    char *block = malloc(16);  /* heap */
    uintptr_t library = (uintptr_t)gnu_get_libc_version();

    assert((uintptr_t)&zeroed < (uintptr_t)block);
    assert((uintptr_t)block < library);
    assert(library < (uintptr_t)&local);
    free(block);
    return 0;
}
