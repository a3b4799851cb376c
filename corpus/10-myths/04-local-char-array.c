/* # "A local `char` array points at a literal"
 *
 * **Often written:** `char s[] = "abcde"` takes 4 bytes on the stack, and its literal is in
 * read-only data.
 *
 * **Measured:** It takes 6 bytes: five characters and a NUL, with no pointer. On x86 there is
 * no literal either, because the characters are immediate operands of the instructions that
 * fill the array. On ARM they are copied from `.rodata`.
 */

#include <stdio.h>

int main(void)
{
    char s[] = "abcde";  /* stack, 6 bytes; optimized-out string; .rodata string on arm */

    s[0] = 'A';
    puts(s);
    return 0;
}
