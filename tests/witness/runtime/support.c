/* What generated programs call. It is compiled apart, so that no optimiser sees through it. */
volatile long sink;
volatile int pick, turn;
int outside;

char *opaque(char *pointer) { return pointer; }

/* Returns `turn`, so that a condition on it goes both ways. */
int fetch(char **out, char *value)
{
    *out = value;
    return turn;
}

/* The witness links show.c, which replaces these. */
__attribute__((weak)) void show(int site, const volatile void *pointer) {}
__attribute__((weak)) void show_end(int site, const volatile void *pointer) {}

#ifndef __linux__
void *__aeabi_read_tp(void) { return 0; }
#endif
