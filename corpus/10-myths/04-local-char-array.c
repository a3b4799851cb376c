/* # "A local `char` array points at a literal"
 *
 * **Often written:** `char s[] = "abcde"` takes 4 bytes on the stack, and its literal is in
 * read-only data.
 *
 * **Measured:** It takes 6 bytes: five characters and a NUL, with no pointer. On x86 there is
 * usually no literal either, because the characters are immediate operands of the instructions
 * that fill the array. On ARM they are copied from `.rodata`, and so they are by clang at `O0`.
 */

#include <stdio.h>

int main(void)
{
    /* stack, 6 bytes; optimized-out string;
       .rodata string on arm; .rodata string at O0 under clang */
    char s[] = "abcde";

    s[0] = 'A';
    puts(s);
    return 0;
}
