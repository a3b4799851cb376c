/* # Compound literals
 *
 * A compound literal is a variable with no name, and is placed as a named one would be. At file
 * scope it lasts for the whole run. In a function it lasts until the end of its block and is on
 * the stack, so, unlike a string literal, it must not be returned by address.
 */

#include <stdio.h>

int *preset = (int[]){1, 2, 3};                  /* .data -> .data */
int *zeroed = (int[3]){0};                       /* .data -> .bss */
const int *fixed = (const int[]){4, 5, 6};       /* .data -> .rodata */

int main(void)
{
    char *word = (char[]){'c', 'a', 't', '\0'};  /* -> stack */

    word[0] = 'h';
    printf("%d %d %d %s\n", preset[0], zeroed[0], fixed[0], word);
    return 0;
}
