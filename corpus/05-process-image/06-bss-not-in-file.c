/* # `.bss` takes no room in the file
 *
 * A segment has one size in the file and another in memory, and the loader fills the difference
 * with zeros. That difference is `.bss`. This program has a 16 MiB array, and checks that its
 * own executable is smaller than 1 MiB.
 */

/* varplace: targets m64 m32 */
/* varplace: run */
#include <assert.h>
#include <sys/stat.h>

char arena[16 << 20];  /* .bss, 16777216 bytes */

int main(void)
{
    struct stat executable;
    int status = stat("/proc/self/exe", &executable);

    assert(status == 0 && executable.st_size < 1 << 20);
    return arena[sizeof arena - 1];
}
