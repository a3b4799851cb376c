#define NOINLINE __attribute__((noinline))
#define IN_RAM __attribute__((section(".ramfunc")))
#define RAM_DATA __attribute__((section(".ramconst")))
#define FLASH_DATA __attribute__((section(".flashconst")))
/* Hides a value from the optimiser. */
#define OPAQUE(value) ({ __auto_type hidden = (value); __asm__ volatile("" : "+r"(hidden)); hidden; })
#define MIX(value) (h = h * 31 + (unsigned)(value))

struct block { unsigned words[24]; };
volatile unsigned sink;
struct block original = {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}}, copy;

static NOINLINE IN_RAM unsigned sum_from(const unsigned *first) {
    unsigned h = 0;
    for (unsigned i = OPAQUE(8); i > 0; i--) MIX(*first++);
    return h;
}

static NOINLINE IN_RAM unsigned sum_before(const unsigned *end) {
    unsigned h = 0;
    for (unsigned i = OPAQUE(8); i > 0; i--) MIX(*--end);
    return h;
}

static NOINLINE IN_RAM unsigned variadic(unsigned count, ...) {
    unsigned h = 0;
    __builtin_va_list list;
    __builtin_va_start(list, count);
    while (count--) MIX(__builtin_va_arg(list, unsigned));
    __builtin_va_end(list);
    return h;
}

struct six { unsigned words[6]; };
static NOINLINE IN_RAM unsigned by_value(unsigned x, struct six six) { return six.words[x & 3]; }
static NOINLINE IN_RAM __attribute__((noreturn)) void halt(void) { for (;;) sink = 1; }
