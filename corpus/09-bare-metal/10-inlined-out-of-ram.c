/* # Inlined out of RAM
 *
 * A section attribute places a function's own body, and says nothing of its copies. When it
 * optimises, gcc pastes `unlock` into `main`, and that code runs from flash. A claim on a
 * function is about all of its code, so it shows the move. `noinline` is the cure.
 */

/* varplace: targets arm */
/* varplace: flags -nostdlib -T board.ld */
/* varplace: with startup.c */

volatile unsigned key;  /* in RAM */

/* in RAM; in FLASH when optimized */
__attribute__((section(".ramfunc"))) static inline void unlock(void)
{
    key = 0x45670123;
}

/* in RAM */
__attribute__((section(".ramfunc"), noinline)) static void erase(void)
{
    key = 0xCDEF89AB;
}

int main(void)
{
    unlock();
    erase();
    return 0;
}
