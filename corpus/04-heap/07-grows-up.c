/* # Small blocks grow upwards
 *
 * In a fresh heap, glibc and newlib cut each small block from the low end of the free space, so
 * addresses rise. The blocks are further apart than their size, because each has a header and
 * is aligned. This is the allocators' habit and no rule of C; once blocks have been freed, a
 * new one may fill any hole.
 */

/* varplace: run */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>

int main(void)
{
    char *first = malloc(32);   /* heap, 32 bytes */
    char *second = malloc(32);  /* heap, 32 bytes */
    char *third = malloc(32);   /* heap, 32 bytes */

    assert((uintptr_t)first + 32 < (uintptr_t)second);
    assert((uintptr_t)second + 32 < (uintptr_t)third);
    free(third);
    free(second);
    free(first);
    return 0;
}
