/* # Whole cache lines, and a fixed address
 *
 * On a core with a data cache, a buffer that DMA fills must have its cache lines to itself, or
 * discarding them also discards a neighbour's latest writes. So it must start on a line and be
 * a whole number of lines long. A mailbox that a boot loader shares is stricter still: both
 * programs must find it at one address, which it keeps only while it is first in its section.
 */

/* varplace: targets arm */
/* varplace: flags -nostdlib -T board.ld */
/* varplace: with startup.c */

#include <stdint.h>

/* in RAM, aligned 32, multiple of 32 bytes */
__attribute__((section(".dma"), aligned(32))) uint8_t rx[96];

/* in CCM, at 0x10000000, at most 16 bytes, untouched */
__attribute__((section(".ccm"))) uint32_t mailbox[2];

uint8_t *cursor = rx;  /* in RAM -> in RAM */

int main(void)
{
    return *cursor + mailbox[0];
}
