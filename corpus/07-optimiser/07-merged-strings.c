/* # A literal can be the tail of another
 *
 * The compiler puts literals in a section that the linker is allowed to merge: gcc when it
 * optimises, and clang always. The linker then stores a string that ends another string only
 * once, so `"world"` is the last six bytes of `"the world"`. On ARM gcc usually aligns literals
 * to four bytes, so the tail here starts at a multiple of four.
 */

/* varplace: run */
#include <assert.h>
#include <stdint.h>

const char *whole = "the world";  /* .data -> .rodata */

/* .data -> .rodata; -> same as *whole; -> not same as *whole at O0 under gcc */
const char *tail = "world";

int main(void)
{
#if defined __OPTIMIZE__ || defined __clang__
    assert((uintptr_t)tail == (uintptr_t)whole + 4);
#else
    assert((uintptr_t)tail != (uintptr_t)whole + 4);
#endif
    return 0;
}
