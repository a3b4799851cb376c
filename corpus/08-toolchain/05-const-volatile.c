/* # `const volatile` depends on the compiler
 *
 * `const volatile` says that the program will not change a variable but something else may. Up
 * to version 12, gcc therefore puts it in `.data`, which on a microcontroller is RAM. From
 * version 13 gcc puts it in `.rodata`, as clang does, and there it is in flash. An upgrade of
 * the compiler thus moves it with no change to the source. If something really must write to
 * it, or must find it in flash, give it a section by attribute.
 */

#include <stdio.h>

const int model = 7;                 /* .rodata */
const volatile int calibration = 7;  /* .data; .rodata under gcc >= 13, clang */

int main(void)
{
    printf("%d %d\n", model, calibration);
    return 0;
}
