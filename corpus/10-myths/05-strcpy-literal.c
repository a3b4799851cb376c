/* # "`strcpy` from a literal always stores the literal"
 *
 * **Often written:** `strcpy(p, "xxxx")` puts 5 bytes in read-only data.
 *
 * **Measured:** On ARM it does. On x86 it does only at `Os` with gcc, and only at `O0` with
 * clang. At every other level the compiler replaces the call with stores of immediate values,
 * and the string is in no data section.
 */

#include <stdio.h>
#include <string.h>

void fill(char *p)
{
    /* optimized-out string;
       .rodata string, 5 bytes at Os under gcc;
       .rodata string, 5 bytes at O0 under clang;
       .rodata string, 5 bytes on arm */
    strcpy(p, "xxxx");
}

int main(void)
{
    char buffer[8];

    fill(buffer);
    puts(buffer);
    return 0;
}
