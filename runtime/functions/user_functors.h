#pragma once

#include "runtime/functions/functions.h"

namespace gyre {

/// Calls the C functions of `.functor` declarations. A `symbol` is `const char*`. A `number` or record, an
/// `unsigned` and a `float` are the types of gyre/functors.h, of the width that the function's library
/// states, or else the user.
class UserFunctors {
 public:
  UserFunctors(const TypeTable& types, ValuePool& pool, const IdVector<FunctorId, Functor>& functors,
               const FunctorLibraries& libraries);
  ~UserFunctors();
  UserFunctors(const UserFunctors&) = delete;
  UserFunctors& operator=(const UserFunctors&) = delete;

  /// As `Functions::call`.
  bool call(FunctorId functor, std::span<const Word> operands, Word& result);

  /// Whether its numbers have 32 bits.
  [[nodiscard]] bool is_narrow(FunctorId functor) const;

  [[nodiscard]] std::string library_file(FunctorId functor) const;

 private:
  struct Callable;
  const TypeTable& types_;
  ValuePool& pool_;
  IdVector<FunctorId, std::unique_ptr<Callable>> callables_;
};

}  // namespace gyre
