/* # An array against a pointer to a literal
 *
 * These declarations look alike, but the first makes one object and the second makes two. The
 * array *is* the six characters, and you may change them. The pointer holds the address of a
 * nameless array in `.rodata`, which you may not change even though the type lacks `const`.
 */

#include <stdio.h>

char array[] = "hello";   /* .data, 6 bytes */
char *pointer = "hello";  /* .data -> .rodata */

int main(void)
{
    array[0] = 'j';
    printf("%s %s\n", array, pointer);
    return 0;
}
