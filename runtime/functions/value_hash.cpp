#include "runtime/functions/value_hash.h"

#include "runtime/base/value_walk.h"

namespace gyre {
namespace {

/// Stirs each word of a value into its state with the step of SplitMix64 (Steele, Lea and Flood, 2014).
class Hasher {
 public:
  explicit Hasher(const ValuePool& pool) : pool_(pool) {}

  void primitive(Word value, Kind kind) { kind == Kind::Symbol ? add_text(pool_.symbol(value)) : add(value); }
  void nil() { add(0); }
  void open(const RecordView& record) {
    add(1 + static_cast<Word>(record.branch - record.type->branches.data()));
  }
  void field(const RecordView& /*record*/, size_t /*position*/) {}
  void close(const RecordView& /*record*/) {}

  [[nodiscard]] Word result() const { return state_ >> 1U; }

 private:
  void add(Word word) {
    state_ = (state_ ^ word) + 0x9E37'79B9'7F4A'7C15U;
    state_ = (state_ ^ (state_ >> 30U)) * 0xBF58'476D'1CE4'E5B9U;
    state_ = (state_ ^ (state_ >> 27U)) * 0x94D0'49BB'1331'11EBU;
    state_ ^= state_ >> 31U;
  }

  void add_text(std::string_view text) {
    add(text.size());
    for (size_t start = 0; start < text.size(); start += sizeof(Word)) {
      Word word = 0;
      text.copy(reinterpret_cast<char*>(&word), sizeof word, start);
      add(word);
    }
  }

  const ValuePool& pool_;
  Word state_ = 0;
};

}  // namespace

Word hash_value(Word value, TypeId type, const TypeTable& types, const ValuePool& pool) {
  Hasher hasher(pool);
  walk_value(value, type, types, pool, hasher);
  return hasher.result();
}

}  // namespace gyre
