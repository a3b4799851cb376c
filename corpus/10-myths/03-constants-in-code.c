/* # "Constants are in the code segment"
 *
 * **Often written:** Constants and string literals are stored in the code segment, with the
 * instructions.
 *
 * **Measured:** Their *section* is `.rodata`, not `.text`. size(1) counts it under "text", and
 * on ARM it does share a *segment* with `.text`. On x86 Linux, today's linkers give it a
 * separate segment, which cannot be executed.
 *
 * The constant below is the x86 instruction `ret`. Calling it faults.
 */

/* varplace: run SIGSEGV on m64, m32 */
#include <stdint.h>
#include <stdio.h>

const unsigned char just_return[] = {0xc3};  /* .rodata */

int main(void)                               /* .text */
{
    puts("calling a constant");              /* .rodata string */
#ifndef __arm__
    ((void (*)(void))(uintptr_t)just_return)();
#endif
    return 0;
}
