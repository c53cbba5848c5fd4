// Records are walked without recursion: a list may be millions of records deep.
#include "runtime/base/row_bytes.h"

#include <boost/container/pmr/vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstring>
#include <optional>

#include "runtime/base/record_map.h"
#include "runtime/base/value_walk.h"

namespace gyre {

/// Both ends number the records in the order in which they end.
struct SentRecords::Tables {
  explicit Tables(Memory& memory) : numbers(&memory), handles(&memory) {}

  RecordMap<size_t> numbers;                    ///< The sender's.
  boost::container::pmr::vector<Word> handles;  ///< The receiver's.
};

SentRecords::SentRecords(Memory& memory) : tables_(std::make_unique<Tables>(memory)) {}
SentRecords::SentRecords(SentRecords&&) noexcept = default;
SentRecords& SentRecords::operator=(SentRecords&&) noexcept = default;
SentRecords::~SentRecords() = default;

namespace {

/// What a symbol or record starts with.
constexpr uint64_t kNilTag = 0;
constexpr uint64_t kNewTag = 1;
constexpr uint64_t kFirstEarlierTag = 2;

constexpr uint64_t kMoreBit = 0x80;
constexpr uint32_t kBitsPerByte = 7;

/// The tags of a type's earlier values come after those of the records that earlier parcels have brought.
uint64_t first_earlier_tag(size_t sent_records) { return kFirstEarlierTag + sent_records; }

/// Closes the innermost record, and returns whether it is large enough to be remembered.
template <class OpenRecord>
bool close_record(std::vector<OpenRecord>& open) {
  const size_t records = open.back().records;
  open.pop_back();
  if (records >= kRecordsWorthRemembering) return true;
  if (!open.empty()) open.back().records += records;
  return false;
}

class RowEncoder {
 public:
  RowEncoder(const RowType& type, std::string& bytes, SentRecords::Tables* sent)
      : types_(type.types),
        pool_(type.pool),
        bytes_(bytes),
        earlier_(types_.size()),
        sent_(sent),
        sent_before_(sent != nullptr ? sent->numbers.size() : 0) {}

  void add(Word value, TypeId type) {
    begin_value(value, type);
    while (!open_.empty()) {
      auto& [record, record_type, fields_done, records] = open_.back();
      if (fields_done == record.fields.size()) {
        remember(record.handle, record_type);
        const Word key = typed_handle(record.handle, record_type);
        if (close_record(open_) && sent_ != nullptr) sent_->numbers.emplace(key, sent_->numbers.size());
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
    size_t records = 1;  ///< That were spelled out for it.
  };

  void put(uint64_t number) {
    for (; number >= kMoreBit; number >>= kBitsPerByte) bytes_ += static_cast<char>(number | kMoreBit);
    bytes_ += static_cast<char>(number);
  }

  void remember(Word handle, TypeId type) { earlier_[type].emplace(handle, earlier_[type].size()); }

  [[nodiscard]] std::optional<size_t> number_if_sent(Word record, TypeId type) const {
    if (sent_before_ == 0) return std::nullopt;
    const auto found = sent_->numbers.find(typed_handle(record, type));
    return found != sent_->numbers.end() ? std::optional(found->second) : std::nullopt;
  }

  void begin_value(Word value, TypeId type) {
    const Kind kind = types_[type].kind;
    if (kind == Kind::Number) return put(to_number(value) < 0 ? ~(value << 1U) : value << 1U);
    if (kind == Kind::Unsigned) return put(value);
    if (kind == Kind::Float) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if (kind == Kind::Record && value == kNil) {
      put(kNilTag);
    } else if (const auto known = earlier_[type].find(value); known != earlier_[type].end()) {
      put(first_earlier_tag(sent_before_) + known->second);
    } else if (const std::optional<size_t> number =
                   kind == Kind::Record ? number_if_sent(value, type) : std::nullopt) {
      put(kFirstEarlierTag + *number);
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
  SentRecords::Tables* sent_;
  size_t sent_before_;
  std::vector<OpenRecord> open_;
};

class RowDecoder {
 public:
  RowDecoder(const RowType& type, std::string_view bytes, std::vector<Word>& words, SentRecords::Tables* sent)
      : types_(type.types),
        pool_(type.pool),
        bytes_(bytes),
        words_(words),
        earlier_(types_.size()),
        sent_(sent),
        sent_before_(sent != nullptr ? sent->handles.size() : 0) {}

  /// Appends one word. The fields of unfinished records wait where it will be.
  void read(TypeId type) {
    begin_value(type);
    while (!open_.empty()) {
      auto& [branch, record_type, first_word, fields_done, records] = open_.back();
      if (fields_done < branch->fields.size()) {
        begin_value(branch->fields[fields_done++].type);
        continue;
      }
      const Word handle = pool_.intern_record(std::span(words_).subspan(first_word));
      words_.resize(first_word);
      words_.push_back(earlier_[record_type].emplace_back(handle));
      if (close_record(open_) && sent_ != nullptr) sent_->handles.push_back(handle);
    }
  }

  [[nodiscard]] bool at_end() const { return bytes_.empty(); }

 private:
  struct OpenRecord {
    const Branch* branch;
    TypeId type;
    size_t first_word;
    size_t fields_done = 0;
    size_t records = 1;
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
    const uint64_t first_earlier = first_earlier_tag(sent_before_);
    if (first < kFirstEarlierTag || first >= first_earlier + earlier.size())
      throw Damaged("a value refers to none before it");
    words_.push_back(first < first_earlier ? sent_->handles[first - kFirstEarlierTag]
                                           : earlier[first - first_earlier]);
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
  SentRecords::Tables* sent_;
  size_t sent_before_;
  std::vector<OpenRecord> open_;
};

}  // namespace

void encode_rows(std::span<const Word> words, const RowType& type, std::string& bytes, SentRecords* sent) {
  RowEncoder encoder(type, bytes, sent != nullptr ? &sent->tables() : nullptr);
  for (auto word = words.begin(); word != words.end();) {
    for (const Attribute& column : type.columns) encoder.add(*word++, column.type);
  }
}

void decode_rows(std::string_view bytes, size_t count, const RowType& type, std::vector<Word>& words,
                 SentRecords* sent) {
  if (count > (type.columns.empty() ? 1 : bytes.size())) throw Damaged("a block is too short for its rows");
  words.clear();
  RowDecoder decoder(type, bytes, words, sent != nullptr ? &sent->tables() : nullptr);
  for (size_t row = 0; row < count; ++row) {
    for (const Attribute& column : type.columns) decoder.read(column.type);
  }
  if (!decoder.at_end()) throw Damaged("a block goes on after its last row");
}

}  // namespace gyre
