/* # `.noinit` survives a reset
 *
 * Start-up code neither copies nor clears `.noinit`, so its contents survive a reset that
 * leaves the power on. After power-on they are arbitrary, and a magic number tells the two
 * cases apart. The name matters: `board.ld` gathers every `.bss.*` into `.bss`, so a variable
 * in `.bss.noinit` is cleared like any other.
 */

/* varplace: targets arm */
/* varplace: flags -nostdlib -T board.ld */
/* varplace: with startup.c */

#define WARM 0x5741524du

__attribute__((section(".noinit"))) unsigned magic;     /* .noinit, in RAM, untouched */
__attribute__((section(".noinit"))) unsigned resets;    /* .noinit, in RAM, untouched */
__attribute__((section(".bss.noinit"))) unsigned lost;  /* .bss, from .bss.noinit, cleared */

int main(void)
{
    if (magic != WARM) {
        magic = WARM;
        resets = 0;
    }
    resets++;
    lost++;
    return 0;
}
