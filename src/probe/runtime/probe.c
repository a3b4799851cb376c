/* Says what kind of memory a pointer points into. Which object that is, varplace works out afterwards. */
#include "evidence.h"
#include "probe.h"

void _exit(int status) __attribute__((noreturn));

static void classify(struct varplace_frame *frame, unsigned site, uintptr_t address, uintptr_t stack_pointer)
{
    struct varplace_block block;
    uint32_t span;
    /* What gcc and clang fill a variable with. */
    if (address == (uintptr_t)0xFEFEFEFEFEFEFEFEull || address == (uintptr_t)0xAAAAAAAAAAAAAAAAull) {
        varplace_report(VARPLACE_UNSET_POINTER, site, 0, 0, 0);
    } else if (varplace_find_block(address, &block)) {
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
static void see(const struct varplace_look *look, uintptr_t stack_pointer)
{
    varplace_current_lacks();
    int is_all_null = 1;
    for (size_t index = 0; index < look->count; index++) {
        /* A member of a packed struct may lie anywhere. */
        const volatile struct __attribute__((packed)) { uintptr_t value; } *pointers = look->pointers;
        uintptr_t address = pointers[index].value;
        if (address) {
            is_all_null = 0;
            classify(look->frame, (unsigned)look->site, address, stack_pointer);
            varplace_report_link((unsigned)look->site, (uintptr_t)(look->original ? look->original : &pointers[index]), address);
        }
    }
    if (!look->count)
        varplace_report(VARPLACE_NO_POINTER, (unsigned)look->site, 0, 0, 0);
    else if (is_all_null)
        varplace_report(VARPLACE_NULL, (unsigned)look->site, 0, look->null_counts != 0, 0);
}

VARPLACE_CALL __attribute__((noinline)) void varplace_see(const struct varplace_look *look)
{
    see(look, (uintptr_t)__builtin_dwarf_cfa());
}

static void see_held(struct varplace_held *held, uintptr_t stack_pointer)
{
    struct varplace_block block;
    if (!held->look.pointers)
        return;
    held->is_unseen = 0;
    if (varplace_find_block((uintptr_t)held->look.pointers, &block) && block.state == VARPLACE_FREED)
        varplace_report(VARPLACE_FREED_HOLDER, (unsigned)held->look.site, 0, 0, 0);
    else
        see(&held->look, stack_pointer);
}

VARPLACE_CALL __attribute__((noinline)) void varplace_see_held(struct varplace_held *const *held)
{
    see_held(*held, (uintptr_t)__builtin_dwarf_cfa());
}

/* One statement may assign to several places, as in `*at++ = a, *at++ = b`. */
VARPLACE_CALL __attribute__((noinline)) void varplace_hold(struct varplace_held *held, const volatile void *place)
{
    held->look.null_counts = 1;
    if (held->look.pointers && held->look.pointers != place && held->is_unseen)
        see_held(held, (uintptr_t)__builtin_dwarf_cfa());
    held->look.pointers = place;
    held->look.original = NULL;
    held->is_unseen = 1;
}

/* The stub of every function that the program leaves undefined. */
void varplace_undefined(unsigned index)
{
    varplace_write(&(struct varplace_record){VARPLACE_UNDEFINED, index, {0}});
    _exit(0);
}
