/* # Initialised globals are in `.data`
 *
 * A writable global with a non-zero initial value goes in `.data`. The value is stored in the
 * executable and is in place before `main` starts, so no statement of yours sets it. The type
 * does not matter.
 */

#include <stdio.h>

int lives = 3;                   /* .data, 4 bytes */
double gravity = 9.81;           /* .data, 8 bytes */
short scores[3] = {30, 20, 10};  /* .data, 6 bytes */

int main(void)
{
    lives--;
    scores[0] += 5;
    printf("%d %g %d\n", lives, gravity, scores[0]);
    return 0;
}
