// What the readers of graph formats share. Each gives texts, under the names that its format has for them.
#pragma once

#include "runtime/io/columns.h"
#include "runtime/io/formats.h"

namespace gyre::io {

using Texts = std::vector<std::string_view>;

/// Whether the relation is to have a graph's vertices, and not its edges.
bool wants_vertices(const Reading& reading);

/// `pick_columns` and `notify_of_picks`. An edge's first names are `from` and `to`, and a vertex's is
/// `vertex`.
Picks pick_graph_columns(const Reading& reading, std::vector<std::string> names);

/// Converts the picked texts, and delivers the split's rows. Throws BadData without a line.
class TextRows {
 public:
  TextRows(const Reading& reading, const Picks& picks, InputSplit split)
      : reading_(reading),
        picks_(picks),
        row_(reading.arity()),
        batches_(reading, std::move(split), words_) {}

  /// Texts that are lacking at the end count as empty. An `undirected` edge gives a row for each direction.
  void add(std::span<const std::string_view> texts, bool undirected = false);
  void flush() { batches_.flush(); }

 private:
  const Reading& reading_;
  const Picks& picks_;
  std::vector<Word> row_;
  std::vector<Word> words_;
  BatchWriter batches_;
};

/// One thread's rows, and scratch space.
struct LineRows : TextRows {
  using TextRows::TextRows;

  Texts texts;
  uint64_t counted = 0;
};

/// Calls `parse` for each line that is left and not blank, without the spaces around it, from several
/// threads. Returns the sum of all `counted`.
uint64_t parse_lines(const Reading& reading, BlockReader& blocks, const Picks& picks,
                     const std::function<void(std::string_view line, LineRows& rows)>& parse);

/// Skips blank lines and those that begin with the marker. Gives the next one, trimmed; empty at the end.
std::string_view skip_comments(BlockReader& blocks, char marker);

/// Replaces `words` with the runs of text between one or two kinds of separator, without their padding.
void split_words(std::string_view line, Texts& words, std::string_view separators = " \t");

/// Empty unless all are whole numbers from 0 on.
std::vector<Word> counts_in(std::span<const std::string_view> words);

/// Throws BadData unless the text is a whole number from 1 to `count`.
void check_index(std::string_view text, Word count, std::string_view what);

/// "announces 3 edges, and the file has 2".
std::string wrong_count(uint64_t announced, uint64_t found, std::string_view what);

void notify_of_isolated(const Reading& reading, uint64_t vertices);

}  // namespace gyre::io
