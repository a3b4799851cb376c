/* # A function in RAM
 *
 * While flash is being erased the processor cannot fetch instructions from it, so code that
 * must keep running has to be in RAM. `board.ld` puts `.ramfunc` inside `.data`, and the loop
 * that copies variables copies the function too. `noinline` keeps its body from being pasted
 * back into a caller in flash. Only the function moves: a constant that it reads stays in flash
 * unless you move that as well.
 */

/* varplace: targets arm */
/* varplace: flags -nostdlib -T board.ld */
/* varplace: with startup.c */

#define IN_RAM __attribute__((section(".ramfunc"), noinline))

const unsigned delays[4] = {10, 40, 160, 640};  /* .rodata, in FLASH -- left behind */

/* .data, from .ramfunc, in RAM, loaded from FLASH, copied */
IN_RAM void spin(unsigned speed)
{
    for (volatile unsigned left = delays[speed & 3]; left > 0; left--) {
    }
}

int main(void)                                  /* .text, in FLASH */
{
    spin(1);
    return 0;
}
