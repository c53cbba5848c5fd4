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

/// The large records that have gone one way between two processes, so that later rows need only name them.
/// The sender has one and the receiver another, and both must see the same rows in the same order.
class SentRecords {
 public:
  explicit SentRecords(Memory& memory);
  SentRecords(SentRecords&&) noexcept;
  SentRecords& operator=(SentRecords&&) noexcept;
  ~SentRecords();

  struct Tables;
  [[nodiscard]] Tables& tables() const { return *tables_; }

 private:
  std::unique_ptr<Tables> tables_;
};

/// Appends the rows to `bytes`. A symbol or record that they have several times is spelled out once.
/// With `sent` the bytes have another form, which no file holds.
void encode_rows(std::span<const Word> words, const RowType& type, std::string& bytes,
                 SentRecords* sent = nullptr);

/// Replaces `words` with the `count` rows that `bytes` must hold. Throws Damaged.
void decode_rows(std::string_view bytes, size_t count, const RowType& type, std::vector<Word>& words,
                 SentRecords* sent = nullptr);

}  // namespace gyre
