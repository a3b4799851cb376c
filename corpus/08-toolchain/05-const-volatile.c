/* # `const volatile` is writable data
 *
 * `const volatile` says that the program will not change a variable but something else may. gcc
 * therefore keeps it out of `.rodata` and puts it in `.data`, which on a microcontroller is RAM
 * and not flash. This is gcc's choice: clang puts the same variable in `.rodata`.
 */

#include <stdio.h>

const int model = 7;                 /* .rodata */
const volatile int calibration = 7;  /* .data */

int main(void)
{
    printf("%d %d\n", model, calibration);
    return 0;
}
