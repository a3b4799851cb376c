/* # Sections against segments
 *
 * Sections are for the linker. The loader reads only *segments*: ranges of memory with one set
 * of permissions, each holding any number of sections. This program looks itself up in its own
 * table of segments, the one that `readelf -l` prints, and finds that `.data` and `.bss` share
 * a writable one.
 */

/* varplace: targets m64 m32 */
/* varplace: run */
#include <assert.h>
#include <link.h>
#include <stdint.h>

extern const ElfW(Ehdr) __ehdr_start; /* The linker's name for the ELF header. */

int preset = 1;                                  /* .data */
int zeroed;                                      /* .bss */

const ElfW(Phdr) *segment_of(uintptr_t address)  /* .text */
{
    uintptr_t base = (uintptr_t)&__ehdr_start;
    const ElfW(Phdr) *table = (const void *)(base + __ehdr_start.e_phoff);

    for (int i = 0; i < __ehdr_start.e_phnum; i++)
        if (table[i].p_type == PT_LOAD && address - base - table[i].p_vaddr < table[i].p_memsz)
            return &table[i];
    return 0;
}

int main(void)
{
    assert(segment_of((uintptr_t)&preset) == segment_of((uintptr_t)&zeroed));
    assert(segment_of((uintptr_t)&preset)->p_flags == (PF_R | PF_W));
    assert(segment_of((uintptr_t)main)->p_flags == (PF_R | PF_X));
    return 0;
}
