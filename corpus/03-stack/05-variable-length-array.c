/* # Variable-length arrays
 *
 * An array whose length is known only at run time is still on the stack. The function moves the
 * stack pointer when it reaches the declaration, and moves it back at the end of the block.
 * Nothing reports a length that does not fit, so it must be bounded first.
 */

#include <stdio.h>
#include <string.h>

void underline(const char *title)
{
    size_t length = strlen(title);
    if (length > 80)
        length = 80;

    char rule[length + 1];  /* stack */
    memset(rule, '-', length);
    rule[length] = '\0';
    printf("%s\n%s\n", title, rule);
}

int main(void)
{
    underline("Results");
    return 0;
}
