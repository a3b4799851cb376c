/* # Flash against RAM
 *
 * Flash keeps its contents without power, and the processor can read and execute it in place,
 * so code and constants stay there. Anything writable must be in RAM, which is much smaller. On
 * a microcontroller, leaving `const` off a table spends RAM on it.
 */

/* varplace: targets arm */
/* varplace: flags -nostdlib -T board.ld */
/* varplace: with startup.c */

const short sine[4] = {0, 707, 1000, 707};  /* .rodata, in FLASH */
short cosine[4] = {1000, 707, 0, -707};     /* .data, in RAM -- for want of a const */
unsigned phase;                             /* .bss, in RAM */

int main(void)                              /* .text, in FLASH */
{
    phase++;
    return sine[phase & 3] + cosine[phase & 3];
}
