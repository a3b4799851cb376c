/* # Writing to code faults on Linux
 *
 * The segment that holds `.text` may be read and executed, but not written. This program reads
 * the first byte of a function and stores the same byte back. It is the attempt that faults,
 * even though nothing would change.
 */

/* varplace: targets m64 m32 */
/* varplace: run SIGSEGV */
#include <stdint.h>

int answer(void)  /* .text */
{
    return 42;
}

int main(void)
{
    volatile unsigned char *code = (unsigned char *)(uintptr_t)answer;
    unsigned char first = code[0];

    code[0] = first;
    return 0;
}
