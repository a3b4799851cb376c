/* Says what kind of memory a pointer points into. Which object that is, varplace works out afterwards. */
#include "evidence.h"
#include "probe.h"

void _exit(int status) __attribute__((noreturn));

static void classify(struct varplace_frame *frame, unsigned site, uintptr_t address, uintptr_t stack_pointer)
{
    struct varplace_block block;
    uint32_t span;
    if (varplace_find_block(address, &block)) {
        if (block.state == VARPLACE_LIVE)
            varplace_report(VARPLACE_HEAP, site, block.caller, block.is_reused, block.size);
        else
            varplace_report(VARPLACE_DANGLING, site, 0, 0, 0);
    } else if (varplace_find_span(VARPLACE_IMAGE_SPACE, (intptr_t)(address - (uintptr_t)&varplace_anchor), &span)) {
        varplace_report(VARPLACE_IMAGE, site, 0, span, address);
    } else if (!varplace_report_thread_memory(frame, site, address, stack_pointer)) {
        varplace_report(varplace_is_mapping(address) ? VARPLACE_MAPPING : VARPLACE_ELSEWHERE, site, 0, 0, address);
    }
}

/* The null entries of a table point at nothing to check, unless all of them are null. */
VARPLACE_CALL __attribute__((noinline)) void varplace_see(const struct varplace_look *look)
{
    uintptr_t stack_pointer = (uintptr_t)__builtin_dwarf_cfa();
    unsigned lacks = varplace_current_lacks();
    int is_all_null = 1;
    for (size_t index = 0; index < look->count; index++) {
        /* A member of a packed struct may lie anywhere. */
        const volatile struct __attribute__((packed)) { uintptr_t value; } *pointers = look->pointers;
        uintptr_t address = pointers[index].value;
        if (address) {
            is_all_null = 0;
            classify(look->frame, (unsigned)look->site, address, stack_pointer);
        }
    }
    if (!look->count)
        varplace_report(VARPLACE_NO_POINTER, (unsigned)look->site, 0, 0, 0);
    else if (is_all_null)
        varplace_report(VARPLACE_NULL, (unsigned)look->site, lacks, look->null_counts != 0, 0);
}

/* The stub of every function that the program leaves undefined. */
void varplace_undefined(unsigned index)
{
    varplace_write(&(struct varplace_record){VARPLACE_UNDEFINED, index, {0}});
    _exit(0);
}
