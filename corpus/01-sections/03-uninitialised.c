/* # Uninitialised globals are in `.bss`
 *
 * C promises that a global with no initialiser starts as zero. There is no need to store zeros,
 * so such variables are gathered in `.bss`, for which the executable records only an address
 * and a length.
 */

#include <stdio.h>

int count;      /* .bss, 4 bytes */
double total;   /* .bss, 8 bytes */
char line[80];  /* .bss, 80 bytes */

int main(void)
{
    count++;
    total += 2.5;
    snprintf(line, sizeof line, "mean %g", total / count);
    puts(line);
    return 0;
}
