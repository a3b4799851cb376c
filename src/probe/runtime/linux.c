/* Evidence on Linux: a shared mapping, which outlives a crash and which no output can disturb. */
#include <asm/unistd.h>
#include <stddef.h>
#include <bits/types/struct_FILE.h>
#include <linux/auxvec.h>
#include <linux/fcntl.h>
#include <linux/mman.h>

#include "evidence.h"

#define MOST_RECORDS (1u << 19)
#define RESERVED_AT_ONCE (1u << 20)
#define AT_PAGE_START(address) ((address) & ~(__getauxval(AT_PAGESZ) - 1))

extern struct _IO_FILE *stdin;
extern char _end[];
unsigned long __getauxval(unsigned long type);

struct evidence {
    struct varplace_record records[MOST_RECORDS];
    uint32_t count;
};

char varplace_anchor;
unsigned varplace_lacks;
static struct evidence *evidence;

/* A result from -4095 to -1 is an error. errno stays as the program left it. */
long varplace_system_call(long number, long a, long b, long c, long d, long e)
{
#if defined __x86_64__
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = 0;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
#elif defined __i386__
    /* Its mmap takes the arguments from memory. */
    const long block[] = {a, b, c, d, e, 0};
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(number == __NR_mmap ? (long)block : a), "c"(b), "d"(c), "S"(d), "D"(e) : "memory");
#else
    long syscall(long, ...);
    int *__errno_location(void);
    int before = *__errno_location();
    number = syscall(number, a, b, c, d, e, 0L);
    *__errno_location() = before;
#endif
    return number;
}

static void *map(size_t size, int protection, int flags, long file)
{
    long start = varplace_system_call(__NR_mmap, 0, (long)size, protection, flags, file);
    return (unsigned long)start > -4096ul ? NULL : (void *)start;
}

/* A size of 0 asks for the file as it is. */
static void *map_file(const char *path, size_t size)
{
    long file = varplace_system_call(__NR_openat, AT_FDCWD, (long)path, O_RDWR | O_CREAT, 0600, 0);
    if (file < 0)
        return NULL;
    /* Seeking to the end gives the length. */
    size = size ? size : (size_t)varplace_system_call(__NR_lseek, file, 0, 2, 0, 0);
    int is_sized = varplace_system_call(__NR_ftruncate, file, (long)size, 0, 0, 0) == 0;
    void *start = is_sized ? map(size, PROT_READ | PROT_WRITE, MAP_SHARED, file) : NULL;
    varplace_system_call(__NR_close, file, 0, 0, 0, 0);
    return start;
}

/* A constructor of the program's may get here first. */
__attribute__((constructor(101))) static void open_evidence(void)
{
    if (!evidence && (evidence = map_file("../evidence", sizeof *evidence)))
        varplace_write(&(struct varplace_record){VARPLACE_STARTED, 0, {(uintptr_t)&varplace_anchor}});
}

struct varplace_record *varplace_write(const struct varplace_record *record)
{
    open_evidence();
    if (!evidence)
        return NULL;
    uint32_t index = __atomic_fetch_add(&evidence->count, 1, __ATOMIC_RELAXED);
    if (index >= MOST_RECORDS - 1) {
        evidence->count = MOST_RECORDS;
        evidence->records[MOST_RECORDS - 1].kind = VARPLACE_FULL;
        return NULL;
    }
    struct varplace_record *slot = &evidence->records[index];
    for (int value = 0; value < 4; value++)
        slot->values[value] = record->values[value];
    slot->site = record->site;
    /* Last, so that a record cut short by a kill has no kind. */
    __atomic_store_n(&slot->kind, record->kind, __ATOMIC_RELEASE);
    return slot;
}

void *varplace_reserve(size_t size)
{
    static char *next;
    static size_t left;
    static volatile char lock;
    size = (size + 7) & ~(size_t)7;
    varplace_lock(&lock);
    if (size > left) {
        next = map(size + RESERVED_AT_ONCE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
        left = next ? size + RESERVED_AT_ONCE : 0;
    }
    char *start = next;
    if (start) {
        next += size;
        left -= size;
    }
    varplace_unlock(&lock);
    return start;
}

const uint64_t *varplace_read_plan(void)
{
    return map_file("../plan", 0);
}

/* The program's own path is the last thing that the kernel puts on the stack. */
uintptr_t varplace_main_stack_top(void)
{
    return (__getauxval(AT_EXECFN) | 4095) + 1;
}

/* What lies between the program's end and its break came from sbrk, and is no mapping. */
int varplace_is_mapping(uintptr_t address)
{
    unsigned char is_resident = 0;
    if (address >= (uintptr_t)_end && address <= (uintptr_t)varplace_system_call(__NR_brk, 0, 0, 0, 0, 0))
        return 0;
    return varplace_system_call(__NR_mincore, (long)AT_PAGE_START(address), 1, (long)&is_resident, 0, 0) == 0;
}

/* glibc gives a stream its buffer at the first read. */
int varplace_has_read_stdin(void)
{
    return stdin->_IO_buf_base != NULL;
}
