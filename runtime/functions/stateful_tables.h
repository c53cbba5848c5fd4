// Values as stateful functors see them.
//
// Symbols are the pool's. Records cannot be: their fields may have 32 bits, algebraic types have Soufflé's
// layout, and `pack` is told no types. So functors work on a second table of records, and a value is
// translated by its declared type as it goes in or comes out. Translations are remembered, so a call pays
// only for the records that are new to it.
//
// In Soufflé's layout, a value of an algebraic type is its branch's position if no branch has fields.
// Otherwise it is a record of the position and the one field, or of the position and a record of the fields.
#pragma once

#include <gyre/functor_tables.h>
#include <oneapi/tbb/concurrent_unordered_map.h>

#include <optional>
#include <stdexcept>

#include "runtime/base/value_pool.h"

namespace gyre {

/// A value does not fit in 32 bits. `what()` is its literal.
class TooWide : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A functor gave bits that are no value of their type. `what()` describes them, as "7, which is no symbol".
class InvalidValue : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// For the functors of one width. Safe to use from several threads at once.
class StatefulTables final : public FunctorTables {
 public:
  StatefulTables(const TypeTable& types, ValuePool& pool, bool narrow)
      : types_(types), pool_(pool), narrow_(narrow) {}

  /// Gives the bits of a RamDomain, filled up with zeros. Throws TooWide.
  Word to_functor(Word value, TypeId type);
  /// The inverse. Throws InvalidValue.
  Word from_functor(Word bits, TypeId type);

  [[nodiscard]] bool has_symbol(const std::string& text) const override { return pool_.has_symbol(text); }
  uint64_t encode(const std::string& text) override { return pool_.intern_symbol(text); }
  const std::string& decode(uint64_t symbol) override;
  uint64_t pack(const void* fields, size_t arity) override;
  [[nodiscard]] const void* unpack(uint64_t record, size_t arity) const override;

 private:
  class Inward;
  class Outward;
  using Translations = tbb::concurrent_unordered_map<Word, Word>;  ///< By type and handle.

  [[nodiscard]] size_t field_bytes() const { return narrow_ ? sizeof(uint32_t) : sizeof(Word); }
  [[noreturn]] void refuse(Word bits, std::string_view fault) const;
  void require_symbol(Word bits) const;
  void require_record(Word bits) const;

  const TypeTable& types_;
  ValuePool& pool_;
  bool narrow_;
  ValuePool records_;  ///< Each is its arity, then its fields side by side.
  tbb::concurrent_unordered_map<Word, std::string> texts_;
  Translations inward_;
  Translations outward_;
};

}  // namespace gyre
