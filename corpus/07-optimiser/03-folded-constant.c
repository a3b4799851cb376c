/* # A constant can become part of an instruction
 *
 * When the compiler knows a `static const` scalar's value and nobody takes its address, it puts
 * the value straight into the code and keeps no variable. It then costs no more than a macro.
 * gcc still stores the variable at `O0`, and clang does not. Passing its address to another
 * file makes it need storage again.
 */

#include <stdio.h>

/* .rodata; optimized-out when optimized; optimized-out under clang */
static const int scale = 12;

static const int magic = 0x0a6b6f21;  /* .rodata */

int main(int argc, char **argv)
{
    (void)argv;
    printf("%d\n", argc * scale);
    fwrite(&magic, sizeof magic, 1, stdout);
    return 0;
}
