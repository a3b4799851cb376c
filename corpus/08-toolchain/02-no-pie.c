/* # Without PIE, a const pointer is in `.rodata`
 *
 * With `-fno-pie -no-pie` the linker knows every address in the program, and writes the
 * pointer's final value into the file. Nothing is left for the loader to fill in, so the
 * pointer from the previous example is in `.rodata` on every target.
 */

/* varplace: flags -fno-pie -no-pie on m64, m32 */
#include <stdio.h>

int counter;                    /* .bss */
int *const current = &counter;  /* .rodata -> .bss */

int main(void)
{
    printf("%d\n", *current);
    return 0;
}
