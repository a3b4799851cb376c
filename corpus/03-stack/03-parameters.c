/* # Parameters are locals too
 *
 * A parameter is an automatic variable that the caller initialises. However its value arrives,
 * at `O0` gcc gives it a place on the stack. A parameter that is written as an array is really
 * a pointer: the elements stay where the caller had them.
 */

#include <stdio.h>

int readings[4] = {3, 1, 4, 1};  /* .data, 16 bytes */

int sum(const int values[],      /* stack, 4 bytes; 8 bytes on m64 */
        int count)               /* stack, 4 bytes */
{
    const int *next = values;    /* -> .data */
    int total = 0;

    while (count-- > 0)
        total += *next++;
    return total;
}

int main(void)
{
    printf("%d\n", sum(readings, 4));
    return 0;
}
