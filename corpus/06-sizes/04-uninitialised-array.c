/* # An uninitialised array grows the bss column
 *
 * With no initialiser, the array adds its 1024 bytes to the bss column. The total in memory
 * grows, and the total in the file does not.
 *
 *     varplace size corpus/06-sizes/04-uninitialised-array.c \
 *         --against corpus/06-sizes/01-baseline.c
 */

int table[256];  /* .bss, 1024 bytes */

int main(void)
{
    return 0;
}
