/* # An initialised array grows the data column
 *
 * Without `const`, the same array adds its 1024 bytes to the data column. Those bytes count
 * twice: the initial values are in the file, and the array is in writable memory. On a
 * microcontroller that means both flash and RAM.
 *
 *     varplace size corpus/06-sizes/03-initialised-array.c \
 *         --against corpus/06-sizes/01-baseline.c
 */

int table[256] = {1, 2, 3};  /* .data, 1024 bytes */

int main(void)
{
    return 0;
}
