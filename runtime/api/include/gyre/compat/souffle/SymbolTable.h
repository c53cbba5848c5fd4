#pragma once
// NOLINTBEGIN(readability-identifier-naming)

#include <memory>
#include <string>
#include <utility>

#include "RamTypes.h"

namespace souffle {

/// The first argument of a stateful functor. See gyre::FunctorTables for what its members promise.
class SymbolTable {
 public:
  SymbolTable(const SymbolTable&) = delete;
  SymbolTable& operator=(const SymbolTable&) = delete;

  RamDomain encode(const std::string& text) { return static_cast<RamDomain>(tables_->encode(text)); }
  const std::string& decode(RamDomain symbol) const {
    return tables_->decode(static_cast<RamUnsigned>(symbol));
  }

  RamDomain unsafeEncode(const std::string& text) { return encode(text); }
  const std::string& unsafeDecode(RamDomain symbol) const { return decode(symbol); }

  bool weakContains(const std::string& text) const { return tables_->has_symbol(text); }

  /// The symbol, and whether it is new. Threads that add one text at once may each hear that it is.
  std::pair<RamDomain, bool> findOrInsert(const std::string& text) {
    const bool is_new = !weakContains(text);
    return {encode(text), is_new};
  }

 private:
  gyre::FunctorTables* tables_;  // Gyre passes the address of such a pointer.
};

}  // namespace souffle

// NOLINTEND(readability-identifier-naming)
