/* # "A const pointer is in `.rodata`"
 *
 * **Often written:** With `const char *const p`, both the pointer and its text are in
 * `.rodata`.
 *
 * **Measured:** In a position-independent executable, the default on most Linux systems, the
 * pointer is in `.data.rel.ro`. The loader has to write the text's address into it.
 *
 * The loader then takes write permission away, so a store to the pointer still faults.
 */

/* varplace: run SIGSEGV on m64, m32 */
#include <stdint.h>

const char *const p = "text";  /* .data.rel.ro -> .rodata; .rodata on arm */

int main(void)
{
    const char *volatile *forced = (const char *volatile *)(uintptr_t)&p;

    *forced = "other";
    return 0;
}
