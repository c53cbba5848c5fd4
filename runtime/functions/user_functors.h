#pragma once

#include "runtime/functions/functions.h"

namespace gyre {

class StatefulTables;

/// Calls the C functions of `.functor` declarations. A `symbol` is `const char*`. A `number` or record, an
/// `unsigned` and a `float` are the types of gyre/functors.h, of the width that the function's library
/// states, or else the user. A stateful functor takes the two tables of gyre/compat/souffle/ and then a
/// RamDomain for each argument, and returns a RamDomain.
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

  /// Each throws TooWide, InvalidValue, or whatever the functor does.
  Word argument(const Callable& callable, Word operand, TypeId type);
  Word result_of(const Callable& callable, Word returned);

  StatefulTables& tables(bool narrow);

  const TypeTable& types_;
  ValuePool& pool_;
  std::unique_ptr<StatefulTables> narrow_tables_;
  std::unique_ptr<StatefulTables> wide_tables_;
  IdVector<FunctorId, std::unique_ptr<Callable>> callables_;
};

}  // namespace gyre
