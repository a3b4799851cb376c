/* # A misspelt section is never initialised
 *
 * The linker does not reject a section that the script never mentions. It places such an
 * *orphan* after a similar section, here just past the end of the range that `startup.c`
 * copies. The variable is in RAM and its value is in flash, but nothing carries one to the
 * other. `-Wl,--orphan-handling=warn` reports orphans.
 */

/* varplace: targets arm */
/* varplace: flags -nostdlib -T board.ld */
/* varplace: with startup.c */

__attribute__((section(".data.tuning"))) int gain = 4;  /* .data, in RAM, copied */
__attribute__((section(".tuning.data"))) int trim = 9;  /* .tuning.data, in RAM, untouched */

int main(void)
{
    return gain * trim;
}
