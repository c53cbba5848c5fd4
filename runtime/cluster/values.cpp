// The format has three lists: the symbols' texts; the records, each after those that it holds; and the
// values. In the last two, a symbol is its position in the first list, and a record its position in the
// second from 1.
#include "runtime/cluster/values.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "runtime/base/value_walk.h"

namespace gyre {
namespace {

class Packer {
 public:
  Packer(const TypeTable& types, const ValuePool& pool) : types_(types), pool_(pool) {}

  Word pack(Word value, TypeId type) {
    if (is_new_record(value, type)) define(value, type);
    return number_of(value, type);
  }

  void put_tables(std::string& bytes) const {
    put_all(bytes, lengths_);
    put_all(bytes, texts_);
    put_all(bytes, records_);
  }

 private:
  /// Records of two types can share a handle, though their fields mean different things.
  static uint64_t key_of(Word record, TypeId type) { return (uint64_t{type.index} << 32U) | record; }

  [[nodiscard]] bool is_new_record(Word value, TypeId type) const {
    return types_[type].kind == Kind::Record && value != kNil &&
           !record_numbers_.contains(key_of(value, type));
  }

  Word number_of(Word value, TypeId type) {
    const Kind kind = types_[type].kind;
    if (kind == Kind::Record) return value == kNil ? kNil : record_numbers_.at(key_of(value, type));
    if (kind != Kind::Symbol) return value;
    const auto [entry, is_new] = symbol_numbers_.try_emplace(value, lengths_.size());
    if (is_new) {
      texts_ += pool_.symbol(value);
      lengths_.push_back(static_cast<uint32_t>(pool_.symbol(value).size()));
    }
    return entry->second;
  }

  /// Without recursion: a list may be millions of records deep.
  void define(Word outermost, TypeId outermost_type) {
    for (std::vector<std::pair<Word, TypeId>> open{{outermost, outermost_type}}; !open.empty();) {
      const auto [handle, type] = open.back();
      const RecordView record(handle, types_[type], pool_);
      size_t field = 0;
      while (field < record.fields.size() &&
             !is_new_record(record.fields[field], record.branch->fields[field].type))
        ++field;
      if (field < record.fields.size()) {
        open.emplace_back(record.fields[field], record.branch->fields[field].type);
      } else {
        add(record, type);
        open.pop_back();
      }
    }
  }

  /// A record starts with its type and its branch.
  void add(const RecordView& record, TypeId type) {
    records_.push_back(key_of(static_cast<Word>(record.branch - record.type->branches.data()), type));
    for (size_t field = 0; field < record.fields.size(); ++field)
      records_.push_back(number_of(record.fields[field], record.branch->fields[field].type));
    record_numbers_.emplace(key_of(record.handle, type), record_numbers_.size() + 1);
  }

  const TypeTable& types_;
  const ValuePool& pool_;
  boost::unordered_flat_map<Word, Word> symbol_numbers_;
  boost::unordered_flat_map<uint64_t, Word> record_numbers_;
  std::vector<uint32_t> lengths_;
  std::string texts_;
  std::vector<Word> records_;
};

std::vector<Word> take_symbols(ByteReader& reader, ValuePool& pool) {
  const std::vector<uint32_t> lengths = reader.take_all<uint32_t>();
  ByteReader all_texts(reader.take_bytes(reader.take<uint64_t>()));
  std::vector<std::string_view> texts;
  texts.reserve(lengths.size());
  for (const uint32_t length : lengths) texts.push_back(all_texts.take_bytes(length));
  std::vector<Word> handles(texts.size());
  pool.intern_symbols(texts, handles);
  return handles;
}

}  // namespace

void put_values(std::string& bytes, std::span<const Word> values, TypeId type, const TypeTable& types,
                const ValuePool& pool) {
  if (is_numeric(types[type].kind)) return put_all(bytes, values);
  Packer packer(types, pool);
  std::vector<uint32_t> numbers;
  numbers.reserve(values.size());
  for (const Word value : values) numbers.push_back(static_cast<uint32_t>(packer.pack(value, type)));
  packer.put_tables(bytes);
  put_all(bytes, numbers);
}

std::vector<Word> take_values(ByteReader& reader, TypeId type, const TypeTable& types, ValuePool& pool) {
  if (is_numeric(types[type].kind)) return reader.take_all<Word>();
  const std::vector<Word> symbols = take_symbols(reader, pool);
  std::vector<Word> records{kNil};
  const auto value_of = [&](Word number, TypeId own) {
    const Kind kind = types[own].kind;
    return is_numeric(kind) ? number : (kind == Kind::Symbol ? symbols : records).at(number);
  };
  const std::vector<Word> definitions = reader.take_all<Word>();
  std::vector<Word> fields;
  for (size_t next = 0; next < definitions.size();) {
    const Type& own = types[TypeId{static_cast<uint32_t>(definitions[next] >> 32U)}];
    const auto branch = static_cast<uint32_t>(definitions[next++]);
    fields.assign(own.algebraic ? 1 : 0, branch);
    for (const Attribute& field : own.branches.at(branch).fields)
      fields.push_back(value_of(definitions.at(next++), field.type));
    records.push_back(pool.intern_record(fields));
  }
  std::vector<Word> values;
  for (const uint32_t number : reader.take_all<uint32_t>()) values.push_back(value_of(number, type));
  return values;
}

}  // namespace gyre
