/* # `.bss` is zero when `main` starts
 *
 * Every byte of `.bss` is zero before your code runs. On Linux the kernel supplies zeroed
 * pages. On bare metal the start-up code clears the range with a loop. The array is `volatile`
 * so that the program really reads it.
 */

/* varplace: run */
#include <assert.h>

volatile int counters[1000];  /* .bss, 4000 bytes */

int main(void)
{
    for (int i = 0; i < 1000; i++)
        assert(counters[i] == 0);
    return 0;
}
