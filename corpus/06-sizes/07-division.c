/* # Division pulls in library code
 *
 * A Cortex-M0 has no divide instruction. For `/` gcc calls `__aeabi_idiv`, and the linker
 * copies that routine from libgcc into `.text`, where the report lists it as library code under
 * its other name, `__divsi3`. The flag on the command line builds the baseline for the same
 * processor.
 *
 *     varplace size corpus/06-sizes/07-division.c --against corpus/06-sizes/01-baseline.c \
 *         --target arm --flags=-mcpu=cortex-m0
 */

/* varplace: targets arm */
/* varplace: flags -mcpu=cortex-m0 */

#ifdef __ARM_FEATURE_IDIV
#error "This example needs a processor with no divide instruction."
#endif

int total = 84;  /* .data, 4 bytes */
int count = 2;   /* .data, 4 bytes */

int main(void)   /* .text */
{
    return total / count - 42;
}
