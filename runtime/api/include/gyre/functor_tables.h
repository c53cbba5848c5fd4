// What passes between Gyre and a library of stateful functors. Such a library includes the headers under
// compat/souffle/, which wrap this one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace gyre {

/// The symbols and records that functors see. Every member is safe to call from any thread, and what it
/// returns stays valid for the run. A handle that the tables never gave out makes a member throw.
///
/// A handle is the bits of a RamDomain, filled up with zeros. Fields are an array of RamDomain.
class FunctorTables {
 public:
  [[nodiscard]] virtual bool has_symbol(const std::string& text) const = 0;
  virtual uint64_t encode(const std::string& text) = 0;
  virtual const std::string& decode(uint64_t symbol) = 0;
  virtual uint64_t pack(const void* fields, size_t arity) = 0;
  [[nodiscard]] virtual const void* unpack(uint64_t record, size_t arity) const = 0;

 protected:
  ~FunctorTables() = default;
};

/// What a library states as `gyre_functor_tables`: the version of this file, and a sign of its standard
/// library, whose strings must be Gyre's.
constexpr uint32_t kFunctorTablesFormat = (1U << 16U) + sizeof(std::string);

}  // namespace gyre
