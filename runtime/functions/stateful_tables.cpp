#include "runtime/functions/stateful_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstring>

#include "runtime/base/value_text.h"
#include "runtime/base/value_walk.h"
#include "runtime/functions/narrow_values.h"

namespace gyre {
namespace {

using Words = boost::container::small_vector<Word, 8>;

/// A record whose first `done` fields are translated.
struct OpenRecord {
  Word handle;
  TypeId type;
  size_t branch = 0;
  Words fields;
  size_t done = 0;
};

Word key(Word handle, TypeId type) { return (Word{type.index} << 32U) | handle; }

bool is_enumeration(const Type& type) {
  return type.algebraic &&
         std::ranges::all_of(type.branches, [](const Branch& branch) { return branch.fields.empty(); });
}

/// Without recursion, since a list may be millions of records deep. The direction has `simple`, which
/// translates all but records that must be taken apart, and for those `open` and `close`.
template <class Direction, class Translations>
Word translate(Word value, TypeId type, const TypeTable& types, Direction direction, Translations& known) {
  std::vector<OpenRecord> stack;
  while (true) {
    std::optional<Word> translated = direction.simple(value, type);
    if (!translated) {
      if (const auto found = known.find(key(value, type)); found != known.end()) translated = found->second;
    }
    if (!translated) {
      // Made-up handles can form a cycle. The stack then repeats itself, and some top equals its middle.
      if (!stack.empty() && stack[stack.size() / 2].handle == value && stack[stack.size() / 2].type == type)
        throw InvalidValue("a record that contains itself");
      stack.push_back(direction.open(value, type));
    }
    for (; !stack.empty(); stack.pop_back()) {
      OpenRecord& record = stack.back();
      if (translated) record.fields[record.done++] = *translated;
      if (record.done < record.fields.size()) break;
      translated = direction.close(record);
      known.emplace(key(record.handle, record.type), *translated);
    }
    if (stack.empty()) return *translated;
    const OpenRecord& record = stack.back();
    value = record.fields[record.done];
    type = types[record.type].branches[record.branch].fields[record.done].type;
  }
}

}  // namespace

/// From the pool to a functor.
class StatefulTables::Inward {
 public:
  explicit Inward(StatefulTables& tables) : tables_(tables) {}

  [[nodiscard]] std::optional<Word> simple(Word value, TypeId id) const {
    const Type& type = tables_.types_[id];
    if (type.kind == Kind::Record && value != kNil)
      return is_enumeration(type) ? std::optional(tables_.pool_.record(value).front()) : std::nullopt;
    if (!is_numeric(type.kind) || !tables_.narrow_) return value;
    if (const std::optional<uint32_t> bits = narrowed(value, type.kind)) return *bits;
    throw TooWide(literal_text(value, id, tables_.types_, tables_.pool_));
  }

  [[nodiscard]] OpenRecord open(Word handle, TypeId type) const {
    const RecordView record(handle, tables_.types_[type], tables_.pool_);
    return {handle, type, static_cast<size_t>(record.branch - record.type->branches.data()),
            Words(record.fields.begin(), record.fields.end())};
  }

  [[nodiscard]] Word close(const OpenRecord& record) const {
    if (!tables_.types_[record.type].algebraic) return pack(record.fields);
    return pack({record.branch, record.fields.size() == 1 ? record.fields.front() : pack(record.fields)});
  }

 private:
  [[nodiscard]] Word pack(const Words& fields) const {
    if (!tables_.narrow_) return tables_.pack(fields.data(), fields.size());
    const boost::container::small_vector<uint32_t, Words::static_capacity> halves(fields.begin(),
                                                                                  fields.end());
    return tables_.pack(halves.data(), halves.size());
  }

  StatefulTables& tables_;
};

/// From a functor to the pool. It trusts nothing.
class StatefulTables::Outward {
 public:
  explicit Outward(StatefulTables& tables) : tables_(tables) {}

  [[nodiscard]] std::optional<Word> simple(Word bits, TypeId id) const {
    const Type& type = tables_.types_[id];
    if (type.kind == Kind::Symbol) {
      tables_.require_symbol(bits);
      return bits;
    }
    if (type.kind != Kind::Record) {
      if (tables_.narrow_) return widened(static_cast<uint32_t>(bits), type.kind);
      return type.kind == Kind::Float ? from_float(to_float(bits)) : bits;
    }
    if (is_enumeration(type)) return tables_.pool_.intern_record(std::array{branch(bits, type)});
    if (bits == kNil && !type.algebraic) return kNil;
    tables_.require_record(bits);
    return std::nullopt;
  }

  [[nodiscard]] OpenRecord open(Word handle, TypeId id) const {
    const Type& type = tables_.types_[id];
    if (!type.algebraic) return {handle, id, 0, unpack(handle, type.branches.front().fields.size())};
    const Words pair = unpack(handle, 2);
    OpenRecord record{handle, id, branch(pair[0], type)};
    const size_t arity = type.branches[record.branch].fields.size();
    if (arity > 0) record.fields = arity == 1 ? Words{pair[1]} : unpack(pair[1], arity);
    return record;
  }

  [[nodiscard]] Word close(const OpenRecord& record) const {
    Words words;
    if (tables_.types_[record.type].algebraic) words.push_back(record.branch);
    words.insert(words.end(), record.fields.begin(), record.fields.end());
    return tables_.pool_.intern_record({words.data(), words.size()});
  }

 private:
  [[nodiscard]] Word branch(Word bits, const Type& type) const {
    if (bits >= type.branches.size()) tables_.refuse(bits, fmt::format("is no branch of `{}`", type.name));
    return bits;
  }

  [[nodiscard]] Words unpack(Word handle, size_t arity) const {
    const auto* const bytes = static_cast<const char*>(tables_.unpack(handle, arity));
    const size_t width = tables_.field_bytes();
    Words fields(arity);
    for (size_t field = 0; field < arity; ++field)
      std::memcpy(&fields[field], bytes + (field * width), width);
    return fields;
  }

  StatefulTables& tables_;
};

Word StatefulTables::to_functor(Word value, TypeId type) {
  return translate(value, type, types_, Inward(*this), inward_);
}

Word StatefulTables::from_functor(Word bits, TypeId type) {
  return translate(bits, type, types_, Outward(*this), outward_);
}

const std::string& StatefulTables::decode(uint64_t symbol) {
  if (const auto found = texts_.find(symbol); found != texts_.end()) return found->second;
  require_symbol(symbol);
  return texts_.emplace(symbol, pool_.symbol(symbol)).first->second;
}

uint64_t StatefulTables::pack(const void* fields, size_t arity) {
  const size_t bytes = arity * field_bytes();
  Words words(1 + ((bytes + sizeof(Word) - 1) / sizeof(Word)));
  words.front() = arity;
  if (arity > 0) std::memcpy(&words[1], fields, bytes);
  return records_.intern_record({words.data(), words.size()});
}

const void* StatefulTables::unpack(uint64_t record, size_t arity) const {
  require_record(record);
  const std::span<const Word> words = records_.record(record);
  if (words.front() != arity)
    throw InvalidValue(fmt::format("a record of {} fields in place of one of {}", words.front(), arity));
  return words.data() + 1;
}

void StatefulTables::refuse(Word bits, std::string_view fault) const {
  const Word number = narrow_ ? widened(static_cast<uint32_t>(bits), Kind::Number) : bits;
  throw InvalidValue(fmt::format("{}, which {}", to_number(number), fault));
}

void StatefulTables::require_symbol(Word bits) const {
  if (bits >= pool_.symbol_count()) refuse(bits, "is no symbol");
}

void StatefulTables::require_record(Word bits) const {
  if (bits == kNil) throw InvalidValue("nil in place of a record with fields");
  if (bits > records_.record_count()) refuse(bits, "is no record");
}

}  // namespace gyre
