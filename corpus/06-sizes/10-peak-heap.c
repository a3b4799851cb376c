/* # Peak heap is in no column either
 *
 * What a program needs from the heap is the most that it holds at one time. This one requests
 * 6000 bytes in all, but frees the first block before it takes the third, so its peak is 5000.
 *
 *     varplace size corpus/06-sizes/10-peak-heap.c --run
 */

#include <stdlib.h>

char *input, *parsed, *output;  /* .bss */

int main(void)
{
    input = malloc(1000);       /* heap, 1000 bytes */
    parsed = malloc(2000);      /* heap, 2000 bytes */
    free(input);
    output = malloc(3000);      /* heap, 3000 bytes */
    free(parsed);
    free(output);
    return 0;
}
