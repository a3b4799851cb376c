/* All that runs between reset and main on the board of board.ld. */
#include <stdint.h>

extern uint32_t _sidata[], _sdata[], _edata[], _sbss[], _ebss[], _stack_top[];

int main(void);

void reset_handler(void)
{
    /* Volatile, or gcc would turn the loops into calls of memcpy and memset, which are not linked. */
    volatile uint32_t *to;
    const uint32_t *from = _sidata;

    for (to = _sdata; to != _edata; to++)
        *to = *from++;
    for (to = _sbss; to != _ebss; to++)
        *to = 0;
    main();
    for (;;) {
    }
}

/* At reset the processor loads its first two registers from the start of flash. */
__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *initial_sp;
    void (*initial_pc)(void);
} vectors = {_stack_top, reset_handler};
