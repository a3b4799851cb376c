/* Prints a line for each pointer: its site, the kind of memory, and a number in hex. Only the witness links it. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_BLOCKS 8192

static struct block { size_t start, size; int is_live; } blocks[MOST_BLOCKS];
static int block_count;

static void print(int site, const char *memory, size_t number)
{
    printf("%d %s %lx\n", site, memory, (unsigned long)number);
}

/* The program is linked with --wrap, so its own calls to the allocator come here. A site may be a block's size. */
static void *remember(void *start, size_t size)
{
    if (block_count == MOST_BLOCKS)
        abort();
    blocks[block_count++] = (struct block){(size_t)start, size, 1};
    print(size, "allocated", 0);
    return start;
}

static void forget(void *start)
{
    for (int index = 0; index < block_count; index++)
        if (blocks[index].start == (size_t)start)
            blocks[index].is_live = 0;
}

void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_realloc(void *, size_t), __real_free(void *);
void *__wrap_malloc(size_t size) { return remember(__real_malloc(size), size); }
void *__wrap_calloc(size_t count, size_t size) { return remember(__real_calloc(count, size), count * size); }
void *__wrap_realloc(void *old, size_t size) { forget(old); return remember(__real_realloc(old, size), size); }
char *__wrap_strdup(const char *text) { return strcpy(__wrap_malloc(strlen(text) + 1), text); }
void __wrap_free(void *start) { forget(start); __real_free(start); }

#ifdef __linux__
#include <link.h>
#include <sys/auxv.h>

static int first_module(struct dl_phdr_info *module, size_t size, void *copy)
{
    *(struct dl_phdr_info *)copy = *module;
    return 1;
}

/* An address in the program is printed as the linker knew it. */
static void show_outside_heap(int site, size_t address)
{
    struct dl_phdr_info program;
    dl_iterate_phdr(first_module, &program);
    size_t in_image = address - program.dlpi_addr, in_thread = address - (size_t)program.dlpi_tls_data;
    for (const ElfW(Phdr) *segment = program.dlpi_phdr; segment < program.dlpi_phdr + program.dlpi_phnum; segment++) {
        if (segment->p_type == PT_TLS && in_thread < segment->p_memsz)
            return print(site, "thread", segment->p_vaddr + in_thread);
        if (segment->p_type == PT_LOAD && in_image - segment->p_vaddr < segment->p_memsz)
            return print(site, "image", in_image);
    }
    /* The program's own path lies at the top of the stack. */
    print(site, address > (size_t)&program && address < getauxval(AT_EXECFN) ? "stack" : "mapping", 0);
}
#else
static void show_outside_heap(int site, size_t address)
{
    print(site, address > (size_t)&address ? "stack" : "image", address);
}

/* A Cortex-M starts from a stack pointer and an entry point at address 0. */
void _start(void);
__attribute__((section(".vectors"))) void *const vectors[2] = {(void *)0x20400000, (void *)_start};
#endif

void show(int site, const volatile void *pointer)
{
    size_t address = (size_t)pointer;
    if (!address)
        return print(site, "null", 0);
    /* Newest first, since freed memory is handed out again. */
    for (struct block *block = blocks + block_count; block-- > blocks;)
        if (address - block->start < block->size)
            return print(site, block->is_live ? "heap" : "dangling", 0);
    show_outside_heap(site, address);
}

/* A pointer one past the end of an array belongs to that array. */
void show_end(int site, const volatile void *pointer) { show(site, (const volatile char *)pointer - 1); }
