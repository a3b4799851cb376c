/* # LTO treats globals like statics
 *
 * With `-flto` the optimiser runs at link time and sees the whole program. It can then prove of
 * a global what it otherwise can only of a `static`. The unused one vanishes, and the one that
 * is never written moves to `.rodata`.
 */

/* varplace: flags -flto */
#include <stdio.h>

int unused = 1;                       /* .data; optimized-out when optimized */
int never_written[4] = {2, 3, 5, 7};  /* .data; .rodata when optimized */
char written[8] = "none";             /* .data */

int main(int argc, char **argv)
{
    (void)argv;
    snprintf(written, sizeof written, "%c", '0' + never_written[argc & 3]);
    puts(written);
    return 0;
}
