// The lines that `gyre live` reads and prints: a sign, a relation and its values, as in a .tsv file.
#pragma once

#include "runtime/api/instance.h"
#include "runtime/io/descriptor.h"
#include "runtime/io/fields.h"

namespace gyre::cli {

/// The changes up to a `commit`, or to the end of the input.
struct Batch {
  std::map<std::string, BaseRows> logs;  ///< By relation.
  std::string fault;                     ///< The message about its first bad line, if it has one.
};

class BatchReader {
 public:
  /// Reads standard input, and never waits for more of it than a batch.
  explicit BatchReader(api::Instance& instance);

  /// Nothing once the input has ended.
  std::optional<Batch> next();

 private:
  /// Neighbouring rows of a relation that have the same sign.
  struct Stretch {
    bool removes = false;
    Facts rows;
  };

  bool read_more();
  bool next_record();
  void take_change(Batch& batch);
  void finish_stretch(const std::string& relation, Batch& batch);

  api::Instance& instance_;
  io::Descriptor input_;
  io::Dialect dialect_{.delimiter = "\t", .quotes = true};
  std::string text_;
  size_t taken_ = 0;  ///< Of `text_`.
  bool has_ended_ = false;
  io::Record record_;
  uint64_t line_ = 1;  ///< Of `record_`.
  std::map<std::string, Stretch> stretches_;
};

/// For each output, the rows that the last run has removed, and then those that it has added.
std::string change_lines(api::Instance& instance);

}  // namespace gyre::cli
