/* # `.data` is loaded from flash and copied
 *
 * RAM holds nothing useful at power-on, so an initialised variable has two addresses: one in
 * RAM where the program uses it, and one in flash where its initial value is stored.
 * `> RAM AT> FLASH` in `board.ld` sets up both, and the first loop in `startup.c` copies one to
 * the other. The variable costs its size in each memory.
 */

/* varplace: targets arm */
/* varplace: flags -nostdlib -T board.ld */
/* varplace: with startup.c */

int baud_rate = 115200;  /* .data, in RAM, loaded from FLASH, copied */
char prompt[8] = "> ";   /* .data, in RAM, loaded from FLASH, copied */

int main(void)
{
    baud_rate /= 2;
    prompt[0] = '#';
    return 0;
}
