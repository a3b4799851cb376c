/* The compiler calls these to fill and to copy a struct. The program's own versions would have probes in them. */
#include <stddef.h>

__attribute__((used)) static void *memset(void *to, int byte, size_t count)
{
    while (count--)
        ((volatile char *)to)[count] = (char)byte;
    return to;
}

__attribute__((used)) static void *memcpy(void *to, const void *from, size_t count)
{
    while (count--)
        ((volatile char *)to)[count] = ((const char *)from)[count];
    return to;
}
