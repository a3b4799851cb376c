/* # Format strings are in `.rodata`
 *
 * A literal passed to a function is a nameless array in `.rodata`, with a NUL at the end. What
 * is stored is not always what you typed. A `printf` of plain text that ends in a newline
 * becomes a `puts`, and the text is stored without the newline. gcc does that even at `O0`, and
 * clang only when it optimises.
 */

#include <stdio.h>

int main(void)
{
    printf("%d items\n", 12);  /* .rodata string, 10 bytes */
    printf("done\n");          /* .rodata string, 5 bytes; 6 bytes at O0 under clang */
    return 0;
}
