/* # Thread-local variables
 *
 * `_Thread_local` variables go in `.tdata` and `.tbss`, which mirror `.data` and `.bss`. These
 * two sections are only a template. Each thread gets a copy of its own, with the initial values
 * and at a different address.
 */

/* varplace: targets m64 m32 */
/* varplace: flags -pthread */
/* varplace: run */
#include <assert.h>
#include <pthread.h>
#include <stdint.h>

_Thread_local int budget = 10;  /* .tdata, 4 bytes */
_Thread_local int spent;        /* .tbss, 4 bytes */

void *worker(void *mains_budget)
{
    assert((uintptr_t)&budget != (uintptr_t)mains_budget);
    assert(budget == 10 && spent == 0);
    return NULL;
}

int main(void)
{
    pthread_t thread;

    budget--;
    spent++;
    if (pthread_create(&thread, NULL, worker, &budget) != 0)
        return 1;
    return pthread_join(thread, NULL);
}
