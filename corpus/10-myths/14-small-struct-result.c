/* # "A small struct is returned in a register"
 *
 * **Often written:** A result that fits in a register comes back in one.
 *
 * **Measured:** A struct of one byte does on m64 and ARM. On m32 every struct goes through
 * memory: the caller passes the address of room for it as a hidden first argument.
 *
 * The program shows this by calling `make` as the ABI sees it, which C itself does not allow.
 * On m32 the function pops the hidden argument, as one marked `stdcall` does.
 */

/* varplace: run */
#include <assert.h>
#include <stdint.h>

struct flag {
    char value;
};

struct flag make(void)  /* .text */
{
    return (struct flag){42};
}

int main(void)
{
    volatile uintptr_t code = (uintptr_t)make;
    struct flag result = {0};

#ifdef __i386__
    ((__attribute__((stdcall)) void (*)(struct flag *))code)(&result);
#else
    result.value = ((int (*)(void))code)();
#endif
    assert(result.value == 42);
    return 0;
}
