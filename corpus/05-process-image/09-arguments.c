/* # The command line is above the stack frames
 *
 * Before a program starts, Linux copies its arguments and environment to the top of the new
 * stack. The `argv` array lies just below those strings, and every frame lies below that. They
 * are in no section, and unlike literals they may be changed.
 */

/* varplace: targets m64 m32 */
/* varplace: args hello */
/* varplace: run */
#include <assert.h>
#include <stdint.h>

int main(int argc, char **argv)
{
    int local = argc;      /* stack */
    char *word = argv[1];  /* -> stack */

    assert(local == 2 && word[0] == 'h');
    assert((uintptr_t)&local < (uintptr_t)argv);
    assert((uintptr_t)argv < (uintptr_t)word);
    word[0] = 'j';
    return 0;
}
