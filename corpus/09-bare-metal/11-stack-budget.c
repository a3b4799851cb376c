/* # A task's stack must hold its deepest call
 *
 * An RTOS gives each task a stack of a fixed size, and nothing stops a task that outgrows it.
 * What counts is the deepest chain of calls: `log_task` has a small frame of its own, and
 * `format` adds its buffer to that. The bound leaves out interrupts, which push onto the same
 * stack, so the array is larger than the claim.
 */

/* varplace: targets arm */
/* varplace: flags -nostdlib -T board.ld */
/* varplace: with startup.c */

unsigned long long log_stack[384 / 8];  /* .bss, in RAM, 384 bytes */
volatile char uart;                     /* .bss, in RAM */

/* at most 288 bytes of stack */
__attribute__((noinline)) void format(unsigned value)
{
    volatile char line[256];

    line[value & 255] = '0';
    uart = line[uart & 255];
}

/* at most 320 bytes of stack */
void log_task(void)
{
    format(uart);
    uart = '\n';
}

int main(void)
{
    log_task();
    return 0;
}
