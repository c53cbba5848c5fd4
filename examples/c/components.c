/* Connected Components from C:
 *   gyre compile ../../queries/connected_components.dl -o libcomponents.so
 *   cc components.c -I. -L. -lcomponents -Wl,-rpath,"$PWD" -o components
 */
#include <inttypes.h>
#include <stdio.h>

#include "components.h"

enum { BATCH = 1024 };

static gyre_status add_edges_and_print(const gyre_api* gyre, gyre_instance* graph, const int64_t* from,
                                       const int64_t* to, size_t edges) {
  const void* const edge[] = {from, to};
  gyre_status status = gyre->insert(graph, "edge", edge, 2, edges);
  if (status == GYRE_OK) status = gyre->run(graph);

  int64_t vertex[BATCH], label[BATCH];
  void* const component[] = {vertex, label};
  size_t rows = BATCH;
  for (uint64_t first = 0; status == GYRE_OK && rows == BATCH; first += rows) {
    status = gyre->read(graph, "component", first, component, 2, BATCH, &rows);
    for (size_t row = 0; row < rows; ++row) printf("%" PRId64 ":%" PRId64 " ", vertex[row], label[row]);
  }
  printf("\n");
  return status;
}

int main(void) {
  const gyre_program* program = components_program();
  const gyre_api* gyre = program->api;
  const int64_t from[] = {1, 2, 7, 3}, to[] = {2, 3, 8, 7};

  gyre_instance* graph;
  gyre_status status = gyre->create(program, GYRE_ABI_VERSION, &graph);
  if (status == GYRE_OK) status = add_edges_and_print(gyre, graph, from, to, 3);
  /* The last edge joins the two components. */
  if (status == GYRE_OK) status = add_edges_and_print(gyre, graph, from + 3, to + 3, 1);
  if (status != GYRE_OK) fprintf(stderr, "%s\n", gyre->error(graph));
  gyre->destroy(graph);
  return status != GYRE_OK;
}
