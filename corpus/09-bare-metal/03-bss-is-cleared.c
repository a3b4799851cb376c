/* # `.bss` is cleared
 *
 * The hardware does not zero RAM. C's promise that these variables start as zero is kept by the
 * second loop in `startup.c`, which clears everything from `_sbss` to `_ebss`. They cost RAM
 * and a little time at each reset, but no flash.
 */

/* varplace: targets arm */
/* varplace: flags -nostdlib -T board.ld */
/* varplace: with startup.c */

unsigned head = 0;         /* .bss, in RAM, cleared */
unsigned char queue[256];  /* .bss, in RAM, cleared */

int main(void)
{
    queue[head++ % sizeof queue] = 'a';
    return 0;
}
