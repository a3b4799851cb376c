/* # Text, rodata, data, bss
 *
 * GNU ld's default script lays out code first, then constants, then initialised data, then
 * zeroed data. The order is the same on all three targets, and the order of your declarations
 * has no effect on it.
 */

/* varplace: run */
#include <assert.h>
#include <stdint.h>

int zeroed;           /* .bss */
int preset = 1;       /* .data */
const int fixed = 2;  /* .rodata */

int main(void)        /* .text */
{
    assert((uintptr_t)main < (uintptr_t)&fixed);
    assert((uintptr_t)&fixed < (uintptr_t)&preset);
    assert((uintptr_t)&preset < (uintptr_t)&zeroed);
    return 0;
}
