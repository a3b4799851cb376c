/* # The pointer is not on the heap
 *
 * Assigning the result of `malloc` to a variable does not move the variable. A global pointer
 * stays in `.bss`, and a local one stays on the stack or in a register. Only the block is on
 * the heap.
 */

#include <stdio.h>
#include <stdlib.h>

char *global;                  /* .bss */

int main(void)
{
    char *local = malloc(16);  /* stack or register -> heap, 16 bytes */

    global = malloc(32);       /* -> heap, 32 bytes */
    printf("%p %p\n", (void *)local, (void *)global);
    free(global);
    free(local);
    return 0;
}
