/* # Choosing a section by attribute
 *
 * The `section` attribute overrides the usual rules, even the one that sends zeros to `.bss`.
 * It names an *input* section, which a claim gives after `from`, and the linker script decides
 * what becomes of that. The default script folds every `.data.*` into `.data`, and gives a name
 * that it does not know an output section of its own.
 */

#include <stdio.h>

__attribute__((section(".settings"))) int volume = 7;    /* .settings */
__attribute__((section(".data.hot"))) int hits = 1;      /* .data, from .data.hot */
__attribute__((section(".data.patch"))) int serial = 0;  /* .data, from .data.patch */

/* An inlined copy would lie in its caller's section. */
__attribute__((section(".plugins"), noinline)) int plugin(void)    /* .plugins */
{
    return volume + hits + serial;
}

int main(void)
{
    printf("%d\n", plugin());
    return 0;
}
