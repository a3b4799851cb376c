/* Follows the calls of every thread, to tell which frame an address lies in. */
#include "evidence.h"
#include "probe.h"

#define LARGEST_STACK (8u << 20)

#define MOST_ESCAPES 64

/* A call that has returned, and may have left a pointer to one of its locals behind. */
struct escape {
    uintptr_t marker, function;
};
static struct escape escapes[MOST_ESCAPES];
static unsigned escape_count;
/* The locals of all that found no room lie below this. */
static uintptr_t highest_escape;

struct thread {
    struct thread *next;
    struct varplace_frame *volatile innermost;
    uintptr_t low, high, anchor;
    volatile int has_ended;
};

VARPLACE_PER_THREAD char varplace_thread_anchor;
static struct thread main_thread;
static VARPLACE_PER_THREAD struct thread *this_thread;

#ifdef __linux__
/* Weak, as an older glibc has them only with -pthread. */
__attribute__((weak)) unsigned long pthread_self(void);
__attribute__((weak)) int pthread_getattr_np(unsigned long thread, void *attributes);
__attribute__((weak)) int pthread_attr_getstack(const void *attributes, uintptr_t *low, size_t *size);
__attribute__((weak)) int pthread_attr_destroy(void *attributes);
__attribute__((weak)) int pthread_key_create(unsigned *key, void (*at_end)(void *));
__attribute__((weak)) int pthread_setspecific(unsigned key, const void *value);

static void end_thread(void *thread)
{
    ((struct thread *)thread)->has_ended = 1;
}

static void add_thread(void)
{
    static volatile char lock;
    static unsigned key;
    static VARPLACE_PER_THREAD struct thread unlisted;
    long attributes[32];
    size_t size = 0;
    /* Asking for the stack allocates, and the program's own allocator would lead back here. */
    this_thread = &unlisted;
    if (!pthread_getattr_np || pthread_getattr_np(pthread_self(), attributes))
        return;
    pthread_attr_getstack(attributes, &unlisted.low, &size);
    pthread_attr_destroy(attributes);
    varplace_lock(&lock);
    if (!main_thread.next)
        pthread_key_create(&key, end_thread);
    /* glibc hands the stack of a thread that has ended to a new one. */
    struct thread *thread = main_thread.next;
    while (thread && !(thread->has_ended && thread->low == unlisted.low))
        thread = thread->next;
    struct thread *listed = thread ? thread : varplace_reserve(sizeof *listed);
    if (listed) {
        *listed = (struct thread){
            thread ? thread->next : main_thread.next, NULL, unlisted.low, unlisted.low + size, (uintptr_t)&varplace_thread_anchor, 0,
        };
        if (!thread)
            __atomic_store_n(&main_thread.next, listed, __ATOMIC_RELEASE);
        this_thread = listed;
    }
    varplace_unlock(&lock);
    pthread_setspecific(key, listed);
}
#else
static void add_thread(void) {}
#endif

/* A constructor of the program's may get here first. */
__attribute__((constructor(102))) static void know_this_thread(void)
{
    if (!main_thread.high) {
        main_thread.high = varplace_main_stack_top();
        main_thread.low = main_thread.high - LARGEST_STACK;
        main_thread.anchor = (uintptr_t)&varplace_thread_anchor;
        this_thread = &main_thread;
    } else if (!this_thread) {
        add_thread();
    }
}

/* longjmp leaves frames behind without running their clean-up. */
static int is_intact(const struct varplace_frame *frame, uintptr_t callee)
{
    return frame && (uintptr_t)frame > callee && frame->self == frame;
}

VARPLACE_CALL int varplace_enter(struct varplace_frame *frame, unsigned function, void *returns_to)
{
    know_this_thread();
    frame->caller = is_intact(this_thread->innermost, (uintptr_t)frame) ? this_thread->innermost : NULL;
    frame->self = frame;
    frame->function = function;
    frame->returns_to = returns_to;
    this_thread->innermost = frame;
    return 0;
}

static void note_escape(const struct varplace_frame *frame)
{
    static volatile char lock;
    uint32_t span;
    /* The plan has a boundary for each function that lets a local escape, and a boundary's span is odd. */
    if (!varplace_find_span(VARPLACE_ESCAPES_SPACE, frame->function, &span) || span % 2 == 0)
        return;
    for (unsigned index = 0; index < escape_count; index++)
        if (escapes[index].marker == (uintptr_t)frame && escapes[index].function == frame->function)
            return;
    varplace_lock(&lock);
    if (escape_count < MOST_ESCAPES) {
        escapes[escape_count].marker = (uintptr_t)frame;
        escapes[escape_count].function = frame->function;
        escape_count++;
    } else if ((uintptr_t)frame->caller > highest_escape) {
        highest_escape = (uintptr_t)frame->caller;
    }
    varplace_unlock(&lock);
}

/* VARPLACE_REUSED_STACK if an address was among the locals of such a call, and otherwise 0. */
static unsigned reuse_of(uintptr_t address)
{
    uint32_t span;
    if (address < highest_escape)
        return VARPLACE_REUSED_STACK;
    for (unsigned index = 0; index < escape_count; index++) {
        int64_t distance = (intptr_t)(address - escapes[index].marker);
        if (varplace_find_span(VARPLACE_FIRST_FRAME_SPACE + escapes[index].function, distance, &span))
            return VARPLACE_REUSED_STACK;
    }
    return 0;
}

VARPLACE_CALL void varplace_leave(struct varplace_frame *frame)
{
    note_escape(frame);
    varplace_note_refusal();
    frame->self = NULL;
    this_thread->innermost = frame->caller;
}

/* Reports an address that lies among the variables of one of a thread's frames. */
static int report_frame(const struct thread *thread, const struct varplace_frame *own, unsigned site, uintptr_t address)
{
    const struct varplace_frame *callee = NULL;
    for (const struct varplace_frame *frame = thread->innermost; is_intact(frame, (uintptr_t)callee); frame = frame->caller) {
        int64_t distance = (intptr_t)(address - (uintptr_t)frame);
        uint32_t span;
        /* A frame's variables lie before its caller's marker, so most frames need no closer look. */
        int is_near = !frame->caller || (uintptr_t)frame->caller > address;
        if (is_near && varplace_find_span(VARPLACE_FIRST_FRAME_SPACE + frame->function, distance, &span)) {
            int64_t where = (int64_t)frame->function << 32 | span;
            if (frame == own)
                varplace_report(VARPLACE_OWN_FRAME | reuse_of(address), site, 0, where, distance);
            else
                varplace_report(VARPLACE_OUTER_FRAME | reuse_of(address), site,
                                callee ? (uintptr_t)callee->returns_to : 0, where, distance);
            return 1;
        }
        if ((uintptr_t)frame > address)
            break;
        callee = frame;
    }
    return 0;
}

/* Reports an address that lies on any thread's stack, or among its thread-locals. */
int varplace_report_thread_memory(struct varplace_frame *frame, unsigned site, uintptr_t address, uintptr_t stack_pointer)
{
    know_this_thread();
    if (frame)
        this_thread->innermost = frame;
    for (const struct thread *thread = &main_thread; thread; thread = thread->next) {
        int64_t distance = (intptr_t)(address - thread->anchor);
        uint32_t span;
        int is_thread_local = varplace_find_span(VARPLACE_THREAD_SPACE, distance, &span);
        int is_running_there = thread == this_thread && stack_pointer <= thread->high && stack_pointer >= thread->low;
        if (!is_thread_local && (address < thread->low || address >= thread->high))
            continue;
        if (thread->has_ended || (!is_thread_local && is_running_there && address < stack_pointer))
            varplace_report(VARPLACE_DANGLING, site, 0, 0, 0);
        else if (is_thread_local)
            varplace_report(VARPLACE_THREAD_LOCAL, site, 0, span, distance);
        else if (report_frame(thread, frame, site, address))
            return 1;
        /* Above a new thread's stack, glibc keeps the thread-locals of the libraries. */
        else if (thread != &main_thread && address + 512 > thread->anchor)
            varplace_report(VARPLACE_OTHER_STACK, site, 0, 0, 0);
        else if (is_running_there || (thread->innermost && address >= (uintptr_t)thread->innermost))
            varplace_report(VARPLACE_STACK | reuse_of(address), site, 0, 0, 0);
        else
            varplace_report(VARPLACE_OTHER_STACK, site, 0, 0, 0);
        return 1;
    }
    return 0;
}
