/* # Locals are on the stack
 *
 * A local that is not `static` lives in its function's frame. An initialiser does not change
 * that: it becomes an instruction that runs at every call. The rules that choose between
 * `.data` and `.bss` do not apply, and a local with no initialiser is not set to zero.
 */

#include <stdio.h>

int main(void)
{
    int width = 80;  /* stack, 4 bytes */
    int height = 0;  /* stack, 4 bytes */
    int area;        /* stack, 4 bytes */

    sscanf("132x43", "%dx%d", &width, &height);
    area = width * height;
    printf("%d\n", area);
    return 0;
}
