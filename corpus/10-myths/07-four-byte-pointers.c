/* # "A pointer or a `long` takes 4 bytes"
 *
 * **Often written:** Pointers and `long` take 4 bytes, like `int`.
 *
 * **Measured:** They do on m32 and ARM. On m64 both take 8, while `int` stays at 4. A struct
 * that holds a pointer grows by more than that, since the pointer must be aligned.
 */

#include <stdio.h>

struct node {
    int value;
    struct node *next;
};

int number;        /* .bss, 4 bytes */
long wide;         /* .bss, 4 bytes; 8 bytes on m64 */
char *pointer;     /* .bss, 4 bytes; 8 bytes on m64 */
struct node head;  /* .bss, 8 bytes; 16 bytes on m64 */

int main(void)
{
    printf("%d %ld %p %d\n", number, wide, (void *)pointer, head.value);
    return 0;
}
