/* # Why the growth exceeds the variables
 *
 * These variables add up to 42 bytes, and the data column grows by more. Each must start at a
 * multiple of its alignment, which leaves gaps, and on x86 gcc aligns larger arrays more
 * strictly than their type requires. Calling a library function costs too: on Linux it adds an
 * entry to the global offset table, which counts as data, and on ARM it links in the function
 * and whatever data that uses.
 *
 *     varplace size corpus/06-sizes/06-more-than-the-sum.c \
 *         --against corpus/06-sizes/01-baseline.c
 */

#include <stdio.h>

char grade = 'A';              /* .data, 1 byte */
int marks[10] = {70, 80, 90};  /* .data, 40 bytes */
char sign = '+';               /* .data, 1 byte */

int main(void)
{
    printf("%c%c %d\n", grade, sign, marks[0]);
    return 0;
}
