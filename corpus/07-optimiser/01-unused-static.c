/* # An unused static vanishes
 *
 * No other file can name a `static` variable, so when its own file does not use it the
 * optimiser drops it. An unused global stays, because the compiler cannot know what other files
 * do. The `unused` attribute only silences the warning, while `used` tells gcc to keep the
 * variable.
 */

int exported = 1;                                  /* .data */

__attribute__((unused)) static int forgotten = 2;  /* .data; optimized-out when optimized */
__attribute__((used)) static int kept = 3;         /* .data */

int main(void)
{
    return 0;
}
