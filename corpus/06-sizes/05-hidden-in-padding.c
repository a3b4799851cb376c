/* # A lone `int` can hide in padding
 *
 * The linker rounds the end of `.bss` up to a multiple of the pointer size. On m64 the baseline
 * uses only the first of eight bytes, so this `int` fits in what was padding and the bss column
 * does not change. The report shows 4 bytes more of yours and 4 fewer of padding. To see where
 * something goes, test with an array.
 *
 *     varplace size corpus/06-sizes/05-hidden-in-padding.c \
 *         --against corpus/06-sizes/01-baseline.c
 */

int counter;  /* .bss, 4 bytes */

int main(void)
{
    return 0;
}
