/* Notes when the program asks for input that a run may not have. runner.rs lists the functions that are wrapped. */
#include "evidence.h"

#define NOTE(condition, lack) varplace_lacks |= (condition) ? (lack) : 0

VARPLACE_WRAP(read, NOTE((int)first == 0, VARPLACE_STDIN), )
VARPLACE_WRAP(getenv, , NOTE(!result, VARPLACE_ENVIRONMENT))
VARPLACE_WRAP(fopen, , NOTE(!result, VARPLACE_FILE))
VARPLACE_WRAP(fopen64, , NOTE(!result, VARPLACE_FILE))
VARPLACE_WRAP(freopen, , NOTE(!result, VARPLACE_FILE))
VARPLACE_WRAP(open, , NOTE((int)result < 0, VARPLACE_FILE))
VARPLACE_WRAP(open64, , NOTE((int)result < 0, VARPLACE_FILE))

unsigned varplace_current_lacks(void)
{
    static unsigned written;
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
