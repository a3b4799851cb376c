/* # An array takes its declared size
 *
 * With empty brackets, an array is just long enough for its string and the closing NUL. With a
 * length, it takes that many bytes however short the string is. The rest is filled with zeros,
 * and those are stored in the file as well.
 */

#include <stdio.h>

const char roomy[100] = "ABCDEFG";  /* .rodata, 100 bytes */
const char snug[] = "ABCDEFG";      /* .rodata, 8 bytes */

int main(void)
{
    printf("%s %s\n", roomy, snug);
    return 0;
}
