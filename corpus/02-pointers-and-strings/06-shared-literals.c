/* # Equal literals are shared
 *
 * C allows equal string literals to be one object, and within a file gcc and clang make them so
 * at every level. That is one reason why writing to a literal is undefined. Arrays with equal
 * contents remain separate objects. C does not promise the sharing, so compare text with
 * `strcmp`.
 */

/* varplace: run */
#include <assert.h>
#include <stdint.h>

const char *question = "ready";  /* .data -> .rodata */
const char *answer = "ready";    /* .data -> .rodata */
const char first[] = "ready";    /* .rodata, 6 bytes */
const char second[] = "ready";   /* .rodata, 6 bytes */

int main(void)
{
    assert((uintptr_t)question == (uintptr_t)answer);
    assert((uintptr_t)first != (uintptr_t)second);
    return 0;
}
