/* # A library's data is in the library
 *
 * A shared library has a `.rodata`, a `.data` and a `.bss` of its own, which the loader maps
 * beside its code. When a function returns a pointer to one of the library's static variables
 * or literals, that is in none of your sections and not on the heap. It must not be freed, and
 * the next call may overwrite it, as `gmtime` does here.
 */

/* varplace: targets m64 m32 */
/* varplace: run */
#include <assert.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <time.h>

struct tm own;                                     /* .bss */

int main(void)
{
    time_t epoch = 0, next_day = 24 * 60 * 60;
    const char *version = gnu_get_libc_version();  /* -> mapping */
    struct tm *kept = gmtime_r(&epoch, &own);      /* -> .bss */
    struct tm *borrowed = gmtime(&epoch);          /* -> mapping */

    gmtime(&next_day);
    assert(kept->tm_mday == 1 && borrowed->tm_mday == 2);
    puts(version);
    return 0;
}
