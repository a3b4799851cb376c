/* # Choosing a section by attribute
 *
 * The `section` attribute overrides the usual rules. It names an *input* section, and the
 * linker script decides what becomes of that. The default script folds every `.data.*` into
 * `.data`, and gives a name that it does not know an output section of its own.
 */

#include <stdio.h>

__attribute__((section(".settings"))) int volume = 7;    /* .settings */
__attribute__((section(".data.hot"))) int hits = 1;      /* .data */
__attribute__((section(".data.patch"))) int serial = 0;  /* .data -- although it is zero */

__attribute__((section(".plugins"))) int plugin(void)    /* .plugins */
{
    return volume + hits + serial;
}

int main(void)
{
    printf("%d\n", plugin());
    return 0;
}
