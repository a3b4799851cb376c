/* # `mmap` gives memory that is not heap
 *
 * `mmap` asks the kernel for whole pages, at an address that the kernel picks. They are in no
 * section, and the allocator knows nothing of them, so they go back through `munmap` and never
 * through `free`. Like `.bss`, an anonymous mapping starts as zeros.
 */

/* varplace: targets m64 m32 */
/* varplace: run */
#include <assert.h>
#include <stdlib.h>
#include <sys/mman.h>

char *block, *page;  /* .bss */

int main(void)
{
    int access = PROT_READ | PROT_WRITE;
    int kind = MAP_PRIVATE | MAP_ANONYMOUS;

    block = malloc(4096);                          /* -> heap, 4096 bytes */
    page = mmap(NULL, 4096, access, kind, -1, 0);  /* -> mapping */
    assert(block && page != MAP_FAILED);

    char *last = page + 4095;                      /* -> not heap */
    assert(*last == 0);
    free(block);
    return munmap(page, 4096);
}
