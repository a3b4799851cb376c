/* What an instrumented source calls. It must pass as any standard of C, and include nothing. */
#ifndef VARPLACE_PROBE_H
#define VARPLACE_PROBE_H

/* The first local of every function. Its address lets varplace find the other locals of that call. */
struct varplace_frame {
    struct varplace_frame *caller;
    const struct varplace_frame *self;
    unsigned function;
    __UINTPTR_TYPE__ stack_pointer;
    __UINTPTR_TYPE__ value;
};

int varplace_enter(struct varplace_frame *frame, unsigned function);
void varplace_leave(struct varplace_frame *frame);
__UINTPTR_TYPE__ varplace_stack_pointer(void);
void varplace_see(struct varplace_frame *frame, unsigned site, int is_pointer);
void varplace_see_each(struct varplace_frame *frame, unsigned site, __SIZE_TYPE__ bytes);

#define VARPLACE_FRAME(function)                                                   \
    struct varplace_frame varplace_frame __attribute__((cleanup(varplace_leave))); \
    int varplace_entered = varplace_enter(&varplace_frame, function);

#define VARPLACE_IS_POINTER(expression) (__builtin_classify_type(expression) == 5)

/* Evaluates the expression once, and has its value if that is a pointer. */
#define VARPLACE_SEE(site, expression)                                                                          \
    (varplace_frame.value =                                                                                     \
         (__UINTPTR_TYPE__)__builtin_choose_expr(VARPLACE_IS_POINTER(expression), expression, (expression, 0)), \
     varplace_frame.stack_pointer = varplace_stack_pointer(),                                                   \
     varplace_see(&varplace_frame, site, VARPLACE_IS_POINTER(expression)),                                      \
     (__typeof__(__builtin_choose_expr(VARPLACE_IS_POINTER(expression), expression, 0)))varplace_frame.value)

#define VARPLACE_SEE_EACH(site, array)                                                                       \
    (varplace_frame.value = (__UINTPTR_TYPE__)array, varplace_frame.stack_pointer = varplace_stack_pointer(), \
     varplace_see_each(&varplace_frame, site, sizeof array))

#endif
