// Records are walked without recursion: a list may be millions of records deep.
#include "runtime/base/row_bytes.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstring>

#include "runtime/base/value_walk.h"

namespace gyre {
namespace {

/// What a symbol or record starts with.
constexpr uint64_t kNilTag = 0;
constexpr uint64_t kNewTag = 1;
constexpr uint64_t kFirstEarlierTag = 2;

constexpr uint64_t kMoreBit = 0x80;
constexpr uint32_t kBitsPerByte = 7;

class RowEncoder {
 public:
  RowEncoder(const RowType& type, std::string& bytes)
      : types_(type.types), pool_(type.pool), bytes_(bytes), earlier_(types_.size()) {}

  void add(Word value, TypeId type) {
    begin_value(value, type);
    while (!open_.empty()) {
      auto& [record, record_type, fields_done] = open_.back();
      if (fields_done == record.fields.size()) {
        remember(record.handle, record_type);
        open_.pop_back();
      } else {
        const size_t field = fields_done++;
        begin_value(record.fields[field], record.branch->fields[field].type);
      }
    }
  }

 private:
  struct OpenRecord {
    RecordView record;
    TypeId type;
    size_t fields_done = 0;
  };

  void put(uint64_t number) {
    for (; number >= kMoreBit; number >>= kBitsPerByte) bytes_ += static_cast<char>(number | kMoreBit);
    bytes_ += static_cast<char>(number);
  }

  void remember(Word handle, TypeId type) { earlier_[type].emplace(handle, earlier_[type].size()); }

  void begin_value(Word value, TypeId type) {
    const Kind kind = types_[type].kind;
    if (kind == Kind::Number) return put(to_number(value) < 0 ? ~(value << 1U) : value << 1U);
    if (kind == Kind::Unsigned) return put(value);
    if (kind == Kind::Float) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if (kind == Kind::Record && value == kNil) {
      put(kNilTag);
    } else if (const auto known = earlier_[type].find(value); known != earlier_[type].end()) {
      put(kFirstEarlierTag + known->second);
    } else {
      put(kNewTag);
      kind == Kind::Symbol ? add_symbol(value, type) : open_record(value, type);
    }
  }

  void add_symbol(Word handle, TypeId type) {
    const std::string_view text = pool_.symbol(handle);
    put(text.size());
    bytes_ += text;
    remember(handle, type);
  }

  void open_record(Word handle, TypeId type) {
    open_.push_back({RecordView(handle, types_[type], pool_), type});
    if (types_[type].algebraic) put(pool_.record(handle).front());
  }

  const TypeTable& types_;
  const ValuePool& pool_;
  std::string& bytes_;
  /// By type, since the pool has one handle for records of different types whose words are equal.
  IdVector<TypeId, boost::unordered_flat_map<Word, size_t>> earlier_;
  std::vector<OpenRecord> open_;
};

class RowDecoder {
 public:
  RowDecoder(const RowType& type, std::string_view bytes, std::vector<Word>& words)
      : types_(type.types), pool_(type.pool), bytes_(bytes), words_(words), earlier_(types_.size()) {}

  /// Appends one word. The fields of unfinished records wait where it will be.
  void read(TypeId type) {
    begin_value(type);
    while (!open_.empty()) {
      auto& [branch, record_type, first_word, fields_done] = open_.back();
      if (fields_done < branch->fields.size()) {
        begin_value(branch->fields[fields_done++].type);
        continue;
      }
      const Word handle = pool_.intern_record(std::span(words_).subspan(first_word));
      words_.resize(first_word);
      words_.push_back(earlier_[record_type].emplace_back(handle));
      open_.pop_back();
    }
  }

  [[nodiscard]] bool at_end() const { return bytes_.empty(); }

 private:
  struct OpenRecord {
    const Branch* branch;
    TypeId type;
    size_t first_word;
    size_t fields_done = 0;
  };

  std::string_view take_bytes(size_t count) {
    if (count > bytes_.size()) throw Damaged("a block ends within a row");
    const std::string_view taken(bytes_.data(), count);
    bytes_.remove_prefix(count);
    return taken;
  }

  uint64_t take() {
    uint64_t number = 0;
    for (uint32_t shift = 0; shift < 64; shift += kBitsPerByte) {
      const uint64_t byte = static_cast<uint8_t>(take_bytes(1).front());
      number |= (byte & ~kMoreBit) << shift;
      if (byte < kMoreBit) return number;
    }
    throw Damaged("a number has more than 64 bits");
  }

  void begin_value(TypeId type) {
    const Kind kind = types_[type].kind;
    if (kind == Kind::Float) {
      double value = 0;
      std::memcpy(&value, take_bytes(sizeof value).data(), sizeof value);
      return words_.push_back(from_float(value));
    }
    const uint64_t first = take();
    if (kind == Kind::Number) return words_.push_back(first % 2 == 1 ? ~(first >> 1U) : first >> 1U);
    if (kind == Kind::Unsigned) return words_.push_back(first);
    if (first == kNilTag && kind == Kind::Record) return words_.push_back(kNil);
    if (first == kNewTag && kind == Kind::Record) return open_record(type);
    std::vector<Word>& earlier = earlier_[type];
    if (first == kNewTag)
      return words_.push_back(earlier.emplace_back(pool_.intern_symbol(take_bytes(take()))));
    if (first < kFirstEarlierTag || first - kFirstEarlierTag >= earlier.size())
      throw Damaged("a value refers to none before it");
    words_.push_back(earlier[first - kFirstEarlierTag]);
  }

  void open_record(TypeId type) {
    const std::vector<Branch>& branches = types_[type].branches;
    const uint64_t branch = types_[type].algebraic ? take() : 0;
    if (branch >= branches.size()) throw Damaged("a value has a branch that its type lacks");
    open_.push_back({&branches[branch], type, words_.size()});
    if (types_[type].algebraic) words_.push_back(branch);
  }

  const TypeTable& types_;
  ValuePool& pool_;
  std::string_view bytes_;
  std::vector<Word>& words_;
  IdVector<TypeId, std::vector<Word>> earlier_;
  std::vector<OpenRecord> open_;
};

}  // namespace

void encode_rows(std::span<const Word> words, const RowType& type, std::string& bytes) {
  RowEncoder encoder(type, bytes);
  for (auto word = words.begin(); word != words.end();) {
    for (const Attribute& column : type.columns) encoder.add(*word++, column.type);
  }
}

void decode_rows(std::string_view bytes, size_t count, const RowType& type, std::vector<Word>& words) {
  if (count > (type.columns.empty() ? 1 : bytes.size())) throw Damaged("a block is too short for its rows");
  words.clear();
  RowDecoder decoder(type, bytes, words);
  for (size_t row = 0; row < count; ++row) {
    for (const Attribute& column : type.columns) decoder.read(column.type);
  }
  if (!decoder.at_end()) throw Damaged("a block goes on after its last row");
}

}  // namespace gyre
