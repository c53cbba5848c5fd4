/* What only a caller in C can do. The program has square(n, n * n) for n below 100,000. */
#include <assert.h>
#include <string.h>

#include "q.h"

enum { ROWS = 100000, PIECE = 7001 };
static int64_t numbers[PIECE], squares[PIECE];

int main(void) {
  const gyre_api* gyre = q_program()->api;
  void* const columns[] = {numbers, squares};
  void* const missing[] = {numbers, NULL};
  gyre_instance* q;
  size_t rows;

  assert(gyre->create(q_program(), GYRE_ABI_VERSION + 1, &q) == GYRE_VERSION_MISMATCH);
  assert(gyre->run(q) == GYRE_ERROR && strstr(gyre->error(q), "ABI") && !gyre->relation(q, 0));
  gyre->destroy(q);
  assert(gyre->run(NULL) == GYRE_ERROR);

  assert(gyre->create(q_program(), GYRE_ABI_VERSION, &q) == GYRE_OK);
  assert(gyre->set_threads(q, SIZE_MAX) == GYRE_OK);
  gyre->cancel(q);
  assert(gyre->run(q) == GYRE_OK);
  const uint64_t firsts[] = {0, PIECE, 60000, 5, ROWS - 3, ROWS, UINT64_MAX, 2 * PIECE};
  for (size_t piece = 0; piece < sizeof firsts / sizeof *firsts; ++piece) {
    const uint64_t first = firsts[piece], left = first < ROWS ? ROWS - first : 0;
    assert(gyre->read(q, "square", first, columns, 2, PIECE, &rows) == GYRE_OK);
    assert(rows == (left < PIECE ? left : PIECE));
    for (size_t row = 0; row < rows; ++row)
      assert(numbers[row] == (int64_t)(first + row) && squares[row] == numbers[row] * numbers[row]);
  }

  assert(gyre->read(q, "square", 0, columns, 1, 1, &rows) && strstr(gyre->error(q), "has 2 columns"));
  assert(gyre->read(q, "square", 0, missing, 2, 1, &rows) && strstr(gyre->error(q), "NULL"));
  assert(gyre->read(q, NULL, 0, columns, 2, 1, &rows) && strstr(gyre->error(q), "NULL"));
  assert(gyre->write_file(q, "square", "-") && strstr(gyre->error(q), "does not print"));
  assert(gyre->write_folder(q, "-") == GYRE_OK && strstr(gyre->notes(q), "square was not written"));
  gyre->destroy(q);
  return 0;
}
