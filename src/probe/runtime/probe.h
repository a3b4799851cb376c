/* What an instrumented unit starts with. It must pass as any standard of C, and include nothing.
 * The unit is preprocessed by then, so none of the program's macros can reach this. */
#ifndef VARPLACE_PROBE_H
#define VARPLACE_PROBE_H

/* Arguments pushed on the stack would cover the variables of a call that has just returned. */
#ifdef __i386__
#define VARPLACE_CALL __attribute__((__regparm__(3)))
#else
#define VARPLACE_CALL
#endif

/* The marker: the first local of every function. Its address lets varplace find the other locals of that call. */
struct varplace_frame {
    struct varplace_frame *caller;
    const struct varplace_frame *self;
    void *returns_to;
    __UINTPTR_TYPE__ function;
};

/* `count` is 0 for what is no pointer. */
struct varplace_look {
    struct varplace_frame *frame;
    __UINTPTR_TYPE__ site;
    __UINTPTR_TYPE__ null_counts;
    const volatile void *pointers;
    __SIZE_TYPE__ count;
    /* Where the pointer itself lies, if `pointers` is a copy and that is known. */
    const volatile void *original;
};

/* The look at what an assignment wrote to. It has no `pointers` until the assignment has run. */
struct varplace_held {
    struct varplace_look look;
    int is_unseen;
};

VARPLACE_CALL void varplace_hold(struct varplace_held *held, const volatile void *place);
VARPLACE_CALL void varplace_see_held(struct varplace_held *const *held);
VARPLACE_CALL void varplace_ask_for_arguments(void);
VARPLACE_CALL int varplace_enter(struct varplace_frame *frame, unsigned function, void *returns_to);
VARPLACE_CALL void varplace_leave(struct varplace_frame *frame);
VARPLACE_CALL void varplace_see(const struct varplace_look *look);

/* Variables start out filled with a pattern, so that a pointer with no value shows. An older gcc cannot do that. */
#if !defined __clang__ && __GNUC__ < 12
#define VARPLACE_UNSET = {(void *)(__UINTPTR_TYPE__)0xFEFEFEFEFEFEFEFEull}
#else
#define VARPLACE_UNSET
#endif
/* Filling a probe's own variables could call the program's memset, which has a probe too. */
#define VARPLACE_UNFILLED __attribute__((__uninitialized__))

/* A function starts with one of these two. */
#define VARPLACE_FRAME(function)                                                                   \
    struct varplace_frame varplace_marker_##function VARPLACE_UNFILLED                             \
        __attribute__((__cleanup__(varplace_leave))),                                              \
        *varplace_here = &varplace_marker_##function;                                              \
    int varplace_entered = varplace_enter(varplace_here, function, __builtin_return_address(0));
#define VARPLACE_NO_FRAME enum { varplace_here };

#define VARPLACE_IS_POINTER(e) (__builtin_classify_type((0, e)) == 5)
#define VARPLACE_IS_ARRAY(e)                                                                       \
    (VARPLACE_IS_POINTER(e) && !__builtin_types_compatible_p(__typeof__(e), __typeof__((0, e))) && \
     !__builtin_types_compatible_p(__typeof__(e), _Atomic __typeof__((0, e))))
#define VARPLACE_FIRST(e) (*__builtin_choose_expr(VARPLACE_IS_ARRAY(e), e, &e))

#define VARPLACE_LOOK(site, null_counts, pointers, count) \
    {(struct varplace_frame *)varplace_here, site, null_counts, pointers, count, (const volatile void *)varplace_original}

/* For a pointer or an array of them, whose address may be taken. */
#define VARPLACE_LOOK_IN(site, null_counts, e)                                                        \
    VARPLACE_LOOK(site, null_counts, &e,                                                              \
                  VARPLACE_IS_POINTER(VARPLACE_FIRST(e)) && !VARPLACE_IS_ARRAY(VARPLACE_FIRST(e)) ? \
                      sizeof e / sizeof(void *) : 0)

/* For a whole variable that is known to be an array of pointers, of any number of dimensions. */
#define VARPLACE_LOOK_IN_TABLE(site, null_counts, e) VARPLACE_LOOK(site, null_counts, e, sizeof e / sizeof(void *))

/* Looks now. */
#define VARPLACE_SEE(look) ({ const struct varplace_look varplace_look VARPLACE_UNFILLED = look; varplace_see(&varplace_look); })

/* Looks when the block is left: after a `return` has worked out its value, say. */
#define VARPLACE_SEE_LATER(site, look) \
    const struct varplace_look varplace_later_##site VARPLACE_UNFILLED __attribute__((__cleanup__(varplace_see))) = look;

/* Looks now, at a copy: the pointer may be `register`, and its address would hide its value from the optimiser. */
#define VARPLACE_SEE_VALUE(site, null_counts, e)                                                                   \
    ({                                                                                                             \
        __UINTPTR_TYPE__ varplace_copy = (__UINTPTR_TYPE__)__builtin_choose_expr(VARPLACE_IS_POINTER(e), e, 0); \
        VARPLACE_SEE(VARPLACE_LOOK(site, null_counts, &varplace_copy, VARPLACE_IS_POINTER(e)));                    \
    })

/* These two go around an assignment, to look at its value. */
#define VARPLACE_VALUE_OF ({ const volatile void *varplace_original = 0; __auto_type varplace_value =
#define VARPLACE_IS_SEEN(site) ; VARPLACE_SEE_VALUE(site, 1, varplace_value); varplace_value; })

/* Within that, VARPLACE_PLACE_OF and this may go around the left side. Anywhere else the original is not known. */
#define VARPLACE_IS_ORIGINAL ; varplace_original = varplace_place; varplace_place; }))
enum { varplace_original };

/* These two go around the left side of an assignment, to keep its address in what VARPLACE_HELD declares. */
#define VARPLACE_PLACE_OF (*({ __auto_type varplace_place = &
#define VARPLACE_IS_HELD(number)                                                     \
    ;                                                                                \
    varplace_held_##number->look.frame = (struct varplace_frame *)varplace_here;     \
    varplace_held_##number->look.site = number;                                      \
    varplace_held_##number->look.count = VARPLACE_IS_POINTER(*varplace_place);       \
    varplace_hold(varplace_held_##number, varplace_place);                           \
    varplace_place; }))
#define VARPLACE_HELD(site)                                      \
    struct varplace_held varplace_room_##site VARPLACE_UNFILLED, \
        *varplace_held_##site = (varplace_room_##site.look.pointers = 0, &varplace_room_##site);
#define VARPLACE_SEE_HELD(held, counts, is_kept) \
    { held->look.null_counts = counts; varplace_see_held(&held); if (!is_kept) held->look.pointers = 0; }
#define VARPLACE_SEE_HELD_LATER(site) \
    struct varplace_held *const varplace_later_##site __attribute__((__cleanup__(varplace_see_held))) = varplace_held_##site;

#endif
