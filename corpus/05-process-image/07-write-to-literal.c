/* # Writing to a literal faults on Linux
 *
 * Changing a string literal is undefined behaviour, although it compiles without a cast. Linux
 * maps `.rodata` without write permission, so the store raises `SIGSEGV`. A section has no such
 * power by itself: the emulated ARM board loads the whole program into unprotected RAM, and
 * there the store succeeds.
 */

/* varplace: run SIGSEGV on m64, m32 */
/* varplace: run on arm */

volatile char *greeting = "hello";  /* .data -> .rodata */

int main(void)
{
    greeting[0] = 'j';
    return greeting[0] == 'j' ? 0 : 1;
}
