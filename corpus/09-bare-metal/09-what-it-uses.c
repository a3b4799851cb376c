/* # In RAM, with all that it uses
 *
 * A function in RAM is safe during an erase only if it never touches flash. `pause` is in RAM
 * and still reads `slow_delays` from flash, so its claim holds only with that name excepted.
 * `safe_pause` reads a copy that start-up code brought into RAM. Take out the `except`, and the
 * failure shows the chain from the function to the table.
 */

/* varplace: targets arm */
/* varplace: flags -nostdlib -T board.ld */
/* varplace: with startup.c */

#define IN_RAM __attribute__((section(".ramfunc"), noinline))

const unsigned slow_delays[4] = {10, 40, 160, 640};  /* in FLASH */
unsigned delays[4] = {10, 40, 160, 640};             /* in RAM, copied */
volatile unsigned timer;                             /* in RAM */

/* in RAM, uses nothing in FLASH except slow_delays */
IN_RAM void pause(unsigned speed)
{
    timer = slow_delays[speed & 3];
}

/* in RAM, uses nothing in FLASH */
IN_RAM void safe_pause(unsigned speed)
{
    timer = delays[speed & 3];
}

int main(void)
{
    pause(timer);
    safe_pause(timer);
    return 0;
}
