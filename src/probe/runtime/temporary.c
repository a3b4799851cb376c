/* tmpfile() always uses /tmp, where a confined program cannot write. This one uses the scratch folder. */
#include "evidence.h"

__attribute__((weak)) void *varplace_fopen(const char *path, const char *mode) __asm__("fopen");

void *__wrap_tmpfile(void)
{
    static unsigned made;
    static volatile char lock;
    char path[] = "../tmpfile-00000000";
    varplace_lock(&lock);
    unsigned number = made++;
    varplace_unlock(&lock);
    for (char *digit = &path[sizeof path - 2]; number; number /= 8)
        *digit-- = (char)('0' + number % 8);
    return varplace_fopen(path, "w+b");
}

void *__wrap_tmpfile64(void)
{
    return __wrap_tmpfile();
}
