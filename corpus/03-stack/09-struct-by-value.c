/* # A struct passed by value costs stack
 *
 * Passing a large struct by value copies all of it onto the stack, even when the original is a
 * global. The program shows that the parameter is a second object of 4096 bytes, and that
 * changing it leaves the original alone. Passing the address instead would cost one pointer.
 * The copy shows in the peak stack:
 *
 *     varplace size corpus/03-stack/09-struct-by-value.c --run
 */

/* varplace: run */
#include <assert.h>
#include <stdio.h>
#include <string.h>

struct image {
    char pixels[4096];
};

struct image photo;                                     /* .bss, 4096 bytes */

__attribute__((noinline)) void retouch(struct image copy)  /* copy: stack, 4096 bytes */
{
    strcpy(copy.pixels, "retouched");
    puts(copy.pixels);
    assert(photo.pixels[0] == 0);
}

int main(void)
{
    retouch(photo);
    return 0;
}
