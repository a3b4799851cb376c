/* Notes when the program asks for what a run may not have: input, or permission.
 * runtime.rs lists the functions that are wrapped. */
#include <errno.h>

#include "evidence.h"

#define NOTE(condition, lack) varplace_lacks |= (condition) ? (lack) : 0
#define NOTE_FILE(has_failed) NOTE(has_failed, VARPLACE_FILE), varplace_current_lacks()

VARPLACE_WRAP(read, NOTE((int)first == 0, VARPLACE_STDIN), )
VARPLACE_WRAP(getenv, , NOTE(!result, VARPLACE_ENVIRONMENT))
VARPLACE_WRAP(fopen, , NOTE_FILE(!result))
VARPLACE_WRAP(fopen64, , NOTE_FILE(!result))
VARPLACE_WRAP(freopen, , NOTE_FILE(!result))
VARPLACE_WRAP(open, , NOTE_FILE((int)result < 0))
VARPLACE_WRAP(open64, , NOTE_FILE((int)result < 0))

/* These end the program without its destructors. */
VARPLACE_WRAP(abort, varplace_current_lacks(), )
VARPLACE_WRAP(__assert_fail, varplace_current_lacks(), )
VARPLACE_WRAP(__assert_func, varplace_current_lacks(), )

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
