/* # A block outlives its function
 *
 * When a function returns, its locals are gone but the blocks it allocated are not. That is
 * what the heap is for. The caller receives the address, and with it the duty to call `free`.
 */

/* varplace: run */
#include <assert.h>
#include <stdlib.h>

__attribute__((noinline)) int *make_squares(void)
{
    int *squares = malloc(5 * sizeof *squares);  /* stack -> heap, 20 bytes */

    for (int i = 0; squares && i < 5; i++)
        squares[i] = i * i;
    return squares;
}

int main(void)
{
    int *result = make_squares();                /* heap, 20 bytes */

    assert(result && result[4] == 16);
    free(result);
    return 0;
}
