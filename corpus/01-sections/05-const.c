/* # Const globals are in `.rodata`
 *
 * A `const` global never changes, so it goes in `.rodata`, which the system can protect from
 * writes. This holds even when its value is zero: `.bss` is writable, so these zeros are stored
 * in the file like any other constant.
 */

#include <stdio.h>

const int days_in_week = 7;            /* .rodata, 4 bytes */
const short primes[4] = {2, 3, 5, 7};  /* .rodata, 8 bytes */
const int origin[2] = {0, 0};          /* .rodata, 8 bytes -- zero, but const */

int main(void)
{
    for (int i = 0; i < 4; i++)
        printf("%d\n", origin[i % 2] + primes[i] * days_in_week);
    return 0;
}
