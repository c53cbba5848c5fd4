// Rows as bytes that mean the same in any process. Checkpoints hold them, so their form, which
// docs/internals/checkpoints.md describes, must not change.
#pragma once

#include <stdexcept>
#include <string>

#include "runtime/base/value_pool.h"

namespace gyre {

/// What the words of a row mean.
struct RowType {
  std::span<const Attribute> columns;
  const TypeTable& types;
  ValuePool& pool;
};

/// Bytes that no Gyre has written. It has the cause alone, for whoever knows their source to report.
class Damaged : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Appends the rows to `bytes`. A symbol or record that they have several times is spelled out once.
void encode_rows(std::span<const Word> words, const RowType& type, std::string& bytes);

/// Replaces `words` with the `count` rows that `bytes` must hold. Throws Damaged.
void decode_rows(std::string_view bytes, size_t count, const RowType& type, std::vector<Word>& words);

}  // namespace gyre
