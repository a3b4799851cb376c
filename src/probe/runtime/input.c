/* Notes when the program asks for what a run may not have: input, or permission.
 * runtime.rs lists the functions that are wrapped. */
#include <errno.h>

#include "evidence.h"
#include "probe.h"

#define NOTE(condition, lack) varplace_lacks |= (condition) ? (lack) : 0
#define NOTE_NOW(condition, lack) NOTE(condition, lack), varplace_current_lacks()
#define NOTE_FILE(has_failed) NOTE_NOW(has_failed, VARPLACE_FILE)

/* runtime.rs adds one of these for each function that confinement may refuse, if the program uses it.
 * errno is read at once, as the next call may overwrite it. */
#define VARPLACE_CHECK_AFTER(name, check)                                                                      \
    __attribute__((weak)) long __real_##name(long, long, long, long, long, long, long);                        \
    long __wrap_##name(long first, long second, long third, long fourth, long fifth, long sixth, long seventh) \
    {                                                                                                          \
        long result = __real_##name(first, second, third, fourth, fifth, sixth, seventh);                      \
        check;                                                                                                 \
        return result;                                                                                         \
    }
#define VARPLACE_MAY_BE_REFUSED(name) VARPLACE_CHECK_AFTER(name, varplace_current_lacks())
#define VARPLACE_LOOKS_FOR_FILE(name, failure) VARPLACE_CHECK_AFTER(name, NOTE_FILE(failure))
#define VARPLACE_LOOKS_FOR_VARIABLE(name) VARPLACE_CHECK_AFTER(name, NOTE_NOW(!result, VARPLACE_ENVIRONMENT))
/* A refusal in another program shows only as its failure. system(NULL) runs none, and a command that the shell does
 * not find, such as Windows's `pause`, ends with status 127 whatever it may do. */
#define VARPLACE_RUNS_COMMAND(name) \
    VARPLACE_CHECK_AFTER(name, NOTE_NOW(first && (int)result != 0 && (int)result != 127 << 8, VARPLACE_PERMISSION))

VARPLACE_CALL void varplace_ask_for_arguments(void)
{
    if (!(varplace_lacks & VARPLACE_ARGUMENTS))
        NOTE_NOW(1, VARPLACE_ARGUMENTS);
}

VARPLACE_WRAP(read, NOTE_NOW((int)first == 0, VARPLACE_STDIN), )
VARPLACE_WRAP(getenv, , NOTE_NOW(!result, VARPLACE_ENVIRONMENT))
VARPLACE_WRAP(fopen, , NOTE_FILE(!result))
VARPLACE_WRAP(fopen64, , NOTE_FILE(!result))
VARPLACE_WRAP(freopen, , NOTE_FILE(!result))
VARPLACE_WRAP(open, , NOTE_FILE((int)result < 0))
VARPLACE_WRAP(open64, , NOTE_FILE((int)result < 0))

/* These end the program without its destructors. */
VARPLACE_WRAP(abort, varplace_current_lacks(), )
VARPLACE_WRAP(__assert_fail, varplace_current_lacks(), )
VARPLACE_WRAP(__assert_func, varplace_current_lacks(), )
#ifdef __linux__
VARPLACE_WRAP(_exit, varplace_current_lacks(), )
#endif
VARPLACE_WRAP(_Exit, varplace_current_lacks(), )

/* Confinement refuses with these errors, and errno keeps one until another call fails. */
void varplace_note_refusal(void)
{
    NOTE(errno == EACCES || errno == EPERM || errno == EXDEV, VARPLACE_PERMISSION);
}

unsigned varplace_current_lacks(void)
{
    static unsigned written;
    varplace_note_refusal();
    NOTE(varplace_has_read_stdin(), VARPLACE_STDIN);
    if (written != varplace_lacks) {
        written = varplace_lacks;
        varplace_write(&(struct varplace_record){VARPLACE_LACKED, 0, {written}});
    }
    return written;
}

__attribute__((destructor)) static void write_lacks(void)
{
    varplace_current_lacks();
}
