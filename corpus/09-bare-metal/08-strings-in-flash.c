/* # Keeping text out of RAM
 *
 * The three ways to declare a message differ in what they take from RAM. A writable array takes
 * all of its text. A pointer to const leaves the text in flash, but the pointer itself is in
 * RAM. A const array takes no RAM at all.
 */

/* varplace: targets arm */
/* varplace: flags -nostdlib -T board.ld */
/* varplace: with startup.c */

char wasteful[] = "sensor fault";     /* .data, 13 bytes, in RAM, copied */
const char *better = "sensor fault";  /* .data, 4 bytes, in RAM, copied; -> .rodata */
const char best[] = "sensor fault";   /* .rodata, 13 bytes, in FLASH */

int main(void)
{
    return wasteful[0] + better[0] + best[0];
}
