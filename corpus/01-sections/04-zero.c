/* # An initialiser of zero also means `.bss`
 *
 * The compiler looks at the initial bytes, not at whether you wrote an `=`. If they are all
 * zero, the variable goes in `.bss`. Negative zero compares equal to zero but has its sign bit
 * set, so it has to be stored.
 */

#include <stdio.h>

int errors = 0;          /* .bss */
int bins[8] = {0};       /* .bss, 32 bytes */
char name[16] = "";      /* .bss, 16 bytes */
double offset = 0.0;     /* .bss */
double mirrored = -0.0;  /* .data -- one bit is set */

int main(void)
{
    printf("%d %d '%s' %g %g\n", errors, bins[0], name, offset, mirrored);
    return 0;
}
