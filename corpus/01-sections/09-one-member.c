/* # One non-zero member moves a whole struct
 *
 * An object is never split between sections. A single non-zero member sends the whole struct to
 * `.data`, and its thousand zeros into the executable with it. To avoid that, set the member at
 * run time or keep it in a variable of its own.
 */

#include <stdio.h>

struct port {
    int speed;
    char buffer[1000];
};

struct port idle = {.speed = 0};      /* .bss, 1004 bytes */
struct port ready = {.speed = 9600};  /* .data, 1004 bytes */

int main(void)
{
    idle.speed = ready.speed;
    printf("%d\n", idle.speed);
    return 0;
}
