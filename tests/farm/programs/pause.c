/* The functor of held.dl. It notes each call in the file `calls`, and waits for as long as the file
   `hold` has a number that is not above its unit. FOLDER has both. */
#define GYRE_FUNCTOR_BITS 64
#include <gyre/functors.h>
#include <stdio.h>
#include <unistd.h>

static int is_held(int64_t unit) {
  FILE* hold = fopen(FOLDER "/hold", "r");
  long first = 0;
  if (hold == NULL) return 0;
  const int held = fscanf(hold, "%ld", &first) != 1 || first <= unit;
  fclose(hold);
  return held;
}

int64_t pause_in(int64_t unit) {
  FILE* calls = fopen(FOLDER "/calls", "a");
  fprintf(calls, "%ld %ld %ld\n", (long)unit, (long)getpid(), (long)gettid());
  fclose(calls);
  while (is_held(unit)) usleep(10000);
  return 0;
}
