/* # `etext`, `edata` and `end`
 *
 * The linker defines three symbols: the first addresses past the code, the initialised data and
 * the zeroed data. They have no storage, and only their addresses mean anything. Constants lie
 * after `etext`, although size(1) counts them as text.
 */

/* varplace: run */
#include <assert.h>
#include <stdint.h>

extern char etext[], edata[], end[];

const int fixed = 2;  /* .rodata */
int preset = 1;       /* .data */
int zeroed;           /* .bss */

int main(void)        /* .text */
{
    assert((uintptr_t)main < (uintptr_t)etext);
    assert((uintptr_t)etext <= (uintptr_t)&fixed);
    assert((uintptr_t)etext <= (uintptr_t)&preset && (uintptr_t)&preset < (uintptr_t)edata);
    assert((uintptr_t)edata <= (uintptr_t)&zeroed && (uintptr_t)&zeroed < (uintptr_t)end);
    return 0;
}
