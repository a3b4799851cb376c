/* # "Every local has a stack slot"
 *
 * **Often written:** Declaring a local reserves room for it on the stack.
 *
 * **Measured:** gcc gives an unused scalar none, even at `O0`, though it gives an unused array
 * one there. At `O0` clang gives one to both. When optimising, neither compiler keeps either.
 */

#include <stdio.h>

int main(void)
{
    __attribute__((unused)) int idle;           /* optimized-out; stack at O0 under clang */
    __attribute__((unused)) int idle_array[8];  /* stack; optimized-out when optimized */
    int used = 0;                               /* stack */

    sscanf("5", "%d", &used);
    printf("%d\n", used);
    return 0;
}
