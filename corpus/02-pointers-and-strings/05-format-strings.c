/* # Format strings are in `.rodata`
 *
 * A literal passed to a function is a nameless array in `.rodata`, with a NUL at the end. What
 * is stored is not always what you typed. gcc turns a `printf` of plain text that ends in a
 * newline into a `puts`, even at `O0`, and stores the text without the newline.
 */

#include <stdio.h>

int main(void)
{
    printf("%d items\n", 12);  /* .rodata string, 10 bytes */
    printf("done\n");          /* .rodata string, 5 bytes -- "done" and its NUL */
    return 0;
}
