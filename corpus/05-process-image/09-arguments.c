/* # The command line is above the stack frames
 *
 * Before a program starts, Linux copies its arguments and environment to the top of the new
 * stack. The `argv` array lies just below those strings, and every frame lies below that. They
 * are in no section, and unlike literals they may be changed.
 */

/* varplace: targets m64 m32 */
/* varplace: run */
#include <assert.h>
#include <stdint.h>

int main(int argc, char **argv)
{
    int local = argc;  /* stack */

    assert(local > 0);
    assert((uintptr_t)&local < (uintptr_t)argv);
    assert((uintptr_t)argv < (uintptr_t)argv[0]);
    argv[0][0] = '-';
    return 0;
}
