/* # Endless recursion faults on Linux
 *
 * Linux grows the stack on demand up to a limit, usually 8 MiB, and leaves the addresses below
 * it unmapped. A recursion that never ends reaches them and dies of `SIGSEGV`. The program
 * lowers its own limit, so that this happens soon whatever the shell has set. Each call uses
 * its frame again after the next one returns, so gcc cannot turn the recursion into a loop.
 */

/* varplace: targets m64 m32 */
/* varplace: run SIGSEGV */
#include <sys/resource.h>

#pragma GCC diagnostic ignored "-Winfinite-recursion"
int descend(int depth)
{
    volatile int frame[64];  /* stack, 256 bytes */

    frame[0] = depth;
    descend(depth + 1);
    return frame[0];
}

int main(void)
{
    struct rlimit one_mib = {1 << 20, 1 << 20};

    setrlimit(RLIMIT_STACK, &one_mib);
    return descend(0);
}
