/* # `-fcommon` and tentative definitions
 *
 * With `-fcommon`, the default before gcc 10 and clang 11, a global with no initialiser becomes
 * a *common* symbol. It has no section until the linker merges all those of the same name and
 * puts the result in `.bss`. That happens even to a `const` one, which so ends up in writable
 * memory. In a claim, `from` names where the compiler put it.
 */

/* varplace: flags -fcommon */
#include <stdio.h>

int tentative;                /* .bss, from COMMON */
int defined = 0;              /* .bss, from .bss */
const int tentative_const;    /* .bss, from COMMON -- without the flag, .rodata */
const int defined_const = 0;  /* .rodata */

int main(void)
{
    printf("%d %d %d %d\n", tentative, defined, tentative_const, defined_const);
    return 0;
}
