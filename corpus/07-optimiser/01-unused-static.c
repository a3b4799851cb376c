/* # An unused static vanishes
 *
 * No other file can name a `static` variable, so when its own file does not use it the compiler
 * drops it: gcc when it optimises, and clang always. An unused global stays, because the
 * compiler cannot know what other files do. The `unused` attribute only silences the warning,
 * while `used` tells the compiler to keep the variable.
 */

int exported = 1;                           /* .data */
__attribute__((used)) static int kept = 2;  /* .data */

/* .data; optimized-out when optimized; optimized-out under clang */
__attribute__((unused)) static int forgotten = 3;

int main(void)
{
    return 0;
}
