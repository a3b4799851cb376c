/* # Local arrays and structs
 *
 * An automatic array or struct lies whole in the frame. No pointer is stored and nothing comes
 * from the heap. The frame grows by the object's full size, which is why a large local array
 * can overflow the stack.
 */

#include <stdio.h>

struct point {
    int x, y;
};

int main(void)
{
    char text[32];                 /* stack, 32 bytes */
    struct point corner = {0, 0};  /* stack, 8 bytes */

    sscanf("3,4", "%d,%d", &corner.x, &corner.y);
    snprintf(text, sizeof text, "(%d, %d)", corner.x, corner.y);
    puts(text);
    return 0;
}
