/* What generated programs call. It is compiled apart, so that no optimiser sees through it. */
#define _GNU_SOURCE

volatile long sink;
volatile int pick;
int outside;

#ifdef __linux__
#include <link.h>
#include <stdio.h>

extern char **environ;

static int first_module(struct dl_phdr_info *module, size_t size, void *copy)
{
    *(struct dl_phdr_info *)copy = *module;
    return 1;
}

/* Prints the object's number, the kind of memory, and the address that the linker knew it by. */
void show(int object, const volatile void *pointer)
{
    struct dl_phdr_info program;
    dl_iterate_phdr(first_module, &program);
    size_t address = (size_t)pointer, in_thread = address - (size_t)program.dlpi_tls_data;
    for (const ElfW(Phdr) *segment = program.dlpi_phdr; segment < program.dlpi_phdr + program.dlpi_phnum; segment++) {
        if (segment->p_type == PT_TLS && in_thread < segment->p_memsz) {
            printf("%d thread %zx\n", object, (size_t)segment->p_vaddr + in_thread);
            return;
        }
    }
    int on_stack = address > (size_t)&program && address < (size_t)environ;
    printf("%d %s %zx\n", object, on_stack ? "stack" : "image", address - (size_t)program.dlpi_addr);
}
#else
void show(int object, const volatile void *pointer) {}
void *__aeabi_read_tp(void) { return 0; }
#endif
