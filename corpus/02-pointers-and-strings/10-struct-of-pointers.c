/* # A struct of pointers
 *
 * A struct is one object, so all of its members are in one section. What they point at is no
 * part of it. Each pointer below leads to a different place, and copying the struct would copy
 * none of what they point at. A claim names a member as C does.
 */

#include <stdio.h>
#include <stdlib.h>

struct config {
    const char *name;
    int *errors;
    char *buffer;
};

int error_count;  /* .bss */

/* .data; cfg.name: -> .rodata; cfg.errors: -> same as error_count */
struct config cfg = {"uart", &error_count, NULL};

int main(void)
{
    cfg.buffer = malloc(64);  /* cfg.buffer: -> heap, 64 bytes */
    if (!cfg.buffer)
        return 1;
    snprintf(cfg.buffer, 64, "%s: %d", cfg.name, *cfg.errors);
    puts(cfg.buffer);
    free(cfg.buffer);
    return 0;
}
