/* # An empty program is not empty
 *
 * This program has no variables, yet none of the three columns is zero. Start-up code, parts of
 * the C library and the linker's own tables fill them. The examples that follow are measured
 * against it.
 *
 *     varplace size corpus/06-sizes/01-baseline.c
 */

int main(void)  /* .text */
{
    return 0;
}
