/* # LTO treats globals like statics
 *
 * With `-flto` the optimiser runs at link time and sees the whole program. It can then prove of
 * a global what it otherwise can only of a `static`. The unused one vanishes, and the one that
 * is never written moves to `.rodata`. gcc does both from `Og` up. clang drops the first even
 * at `O0`, but moves the second only from `O2` up and at `Os`.
 */

/* varplace: flags -flto */
#include <stdio.h>

/* .data; optimized-out when optimized; optimized-out under clang */
int unused = 1;

/* .data; .rodata when optimized; .data at Og O1 under clang */
int never_written[4] = {2, 3, 5, 7};

char written[8] = "none";  /* .data */

int main(int argc, char **argv)
{
    (void)argv;
    snprintf(written, sizeof written, "%c", '0' + never_written[argc & 3]);
    puts(written);
    return 0;
}
