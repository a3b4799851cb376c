/* # "Every local has a stack slot"
 *
 * **Often written:** Declaring a local reserves room for it on the stack.
 *
 * **Measured:** An unused scalar gets none, even at `O0`. An unused array does get a slot at
 * `O0`, and loses it when optimised.
 */

#include <stdio.h>

int main(void)
{
    __attribute__((unused)) int idle;           /* optimized-out */
    __attribute__((unused)) int idle_array[8];  /* stack; optimized-out when optimized */
    int used = 0;                               /* stack */

    sscanf("5", "%d", &used);
    printf("%d\n", used);
    return 0;
}
