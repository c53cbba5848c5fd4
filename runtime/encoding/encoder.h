// Turns base rows into codes, after giving the values of each domain their dense ids.
#pragma once

#include "runtime/encoding/base_rows.h"

namespace gyre {

class Encoder {
 public:
  Encoder(Environment& environment, size_t domains) : environment_(environment), domains_(domains) {}

  /// Notes values that a domain will need. The rows must stay until `new_values` has been called.
  void collect(const BaseRows& rows, const RelationLayout& layout);
  void collect(DomainId domain, Word value) { domains_[domain].words.push_back(value); }

  /// The collected values that the domain's dictionary lacks, distinct and in the order of values. Safe to
  /// call for several domains at once.
  std::vector<Word> new_values(DomainId id, const ColumnLayout& column);

  /// Adds values as `new_values` gives them, and creates the dictionary if there is none: with room for
  /// later rows if `spare`. Returns false, and adds nothing, if they do not fit.
  bool extend_dictionary(DomainId id, const ColumnLayout& column, const std::vector<Word>& values,
                         bool spare);

  /// Batches that nobody else holds are overwritten.
  std::vector<Segment> encode(BaseRows rows, const RelationLayout& layout);

 private:
  struct Piece {
    Column words;
    size_t count = 0;
  };

  struct DomainValues {
    std::vector<Piece> pieces;
    std::vector<Word> words;
    size_t count = 0;
    Word bits = 0;
    /// Where the words are small and many, their ids by word: far quicker than the dictionary's hash table.
    Buffer<Cell> ids;

    [[nodiscard]] bool compact() const { return bits / 4 < count && bits <= kNoId; }
  };

  std::vector<Word> distinct_by_flags(const DomainValues& domain);
  std::vector<Word> distinct_by_hashing(const DomainValues& domain);
  void encode_column(Column from, Column to, size_t count, const ColumnLayout& layout);

  Environment& environment_;
  IdVector<DomainId, DomainValues> domains_;
};

/// Sorts values of one column into the language's order, and drops repeats.
void sort_values(std::vector<Word>& values, const ColumnLayout& column, Environment& environment);

}  // namespace gyre
