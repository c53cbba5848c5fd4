#pragma once

#include "runtime/functions/functions.h"

namespace gyre {

/// Calls the C functions of `.functor` declarations. A `number` or record is `int64_t`, an `unsigned`
/// `uint64_t`, a `float` `double`, and a `symbol` `const char*`.
class UserFunctors {
 public:
  UserFunctors(const TypeTable& types, ValuePool& pool, const IdVector<FunctorId, Functor>& functors,
               const FunctorLibraries& libraries);
  ~UserFunctors();
  UserFunctors(const UserFunctors&) = delete;
  UserFunctors& operator=(const UserFunctors&) = delete;

  Word call(FunctorId functor, std::span<const Word> operands);

  [[nodiscard]] std::string library_file(FunctorId functor) const;

 private:
  struct Callable;
  ValuePool& pool_;
  IdVector<FunctorId, std::unique_ptr<Callable>> callables_;
};

}  // namespace gyre
