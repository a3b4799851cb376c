/* # A const array grows the text column
 *
 * size(1) has no column for constants. It counts every read-only section as text, so this table
 * adds 1024 bytes to that column, besides any padding, without adding an instruction. Nothing
 * uses the table, so that `main` stays the same; a global is kept all the same.
 *
 *     varplace size corpus/06-sizes/02-const-array.c --against corpus/06-sizes/01-baseline.c
 */

const int table[256] = {1, 2, 3};  /* .rodata, 1024 bytes */

int main(void)
{
    return 0;
}
