/* # Floating point pulls in much more
 *
 * A Cortex-M0 has no floating-point unit either, so each kind of operation is a libgcc routine.
 * This one line needs `__aeabi_dmul`, `__aeabi_dadd` and two conversions. Together they are
 * many times the size of `main`, and far larger than integer division.
 *
 *     varplace size corpus/06-sizes/08-floating-point.c --against corpus/06-sizes/01-baseline.c \
 *         --target arm --flags=-mcpu=cortex-m0
 */

/* varplace: targets arm */
/* varplace: flags -mcpu=cortex-m0 */

int celsius = 20;  /* .data, 4 bytes */
int fahrenheit;    /* .bss, 4 bytes */

int main(void)     /* .text */
{
    fahrenheit = celsius * 1.8 + 32;
    return 0;
}
