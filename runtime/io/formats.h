// The formats that can be read. formats.cpp has the table of them, and each reader has a file of its own.
#pragma once

#include "runtime/io/block_reader.h"
#include "runtime/io/reading.h"

namespace gyre::io {

/// The format that the source names, or else that its banner or extension shows. Empty if it is refused.
std::string format_of(const Source& source, const Cancellation& cancellation);

/// Reads the source in that format.
void read_in_format(const Reading& reading);

/// Without a separator, the text shows which it has.
void read_table(const Reading& reading, BlockReader& blocks, std::optional<std::string_view> separator);

void read_facts(const Reading& reading, BlockReader& blocks);
void read_json(const Reading& reading, BlockReader& blocks);
void read_json_lines(const Reading& reading, BlockReader& blocks);
void read_matrix_market(const Reading& reading, BlockReader& blocks);
void read_konect(const Reading& reading, BlockReader& blocks);
void read_dimacs(const Reading& reading, BlockReader& blocks);
void read_metis(const Reading& reading, BlockReader& blocks);
void read_sif(const Reading& reading, BlockReader& blocks);
void read_networkx(const Reading& reading, BlockReader& blocks);
void read_graphml(const Reading& reading, BlockReader& blocks);
void read_ntriples(const Reading& reading, BlockReader& blocks);
void read_turtle(const Reading& reading, BlockReader& blocks);
void read_sqlite(const Reading& reading);

}  // namespace gyre::io
