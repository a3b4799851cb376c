/* # `alloca` takes from the stack
 *
 * `alloca` is called like `malloc`, but it extends the calling function's frame. The memory is
 * given back when that function returns. It must not be passed to `free`, and a request that is
 * too large overflows the stack instead of returning `NULL`.
 */

#include <alloca.h>
#include <stdio.h>
#include <string.h>

int main(void)
{
    char *copy = alloca(16);  /* -> stack */

    strcpy(copy, "borrowed");
    puts(copy);
    return 0;
}
