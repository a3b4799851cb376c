/* # A DMA buffer needs the right region
 *
 * On this chip only the processor can reach CCM. It is a good place for working data, but a DMA
 * transfer to it fails. A section's name does not tell you which memory it is in, so claim the
 * region: if someone later moves the buffer's section to CCM in the script, the claim fails.
 */

/* varplace: targets arm */
/* varplace: flags -nostdlib -T board.ld */
/* varplace: with startup.c */

__attribute__((section(".dma"))) unsigned char received[128];  /* .dma, in RAM, not in CCM */
__attribute__((section(".ccm"))) int filtered[128];            /* .ccm, in CCM, untouched */

int main(void)
{
    for (int i = 0; i < 128; i++)
        filtered[i] = received[i] - 128;
    return 0;
}
