// The built-in and user-defined functions that generated code calls instead of inlining.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/base/declarations.h"
#include "runtime/base/operation.h"
#include "runtime/base/value_pool.h"

namespace gyre {

/// `-l`, `-L` and `--functor-bits`.
struct FunctorLibraries {
  std::vector<std::string> names;
  std::vector<std::string> folders;
  uint32_t bits = 0;  ///< For libraries that state no width of their own: 32, 64, or 0 if unknown.
};

/// Safe to call from several threads at once.
class Functions {
 public:
  /// Throws Error, at its declaration, for a functor that no library has or whose width is unknown.
  Functions(const TypeTable& types, ValuePool& pool, const IdVector<FunctorId, Functor>& functors,
            const FunctorLibraries& libraries, bool wrap);
  ~Functions();
  Functions(const Functions&) = delete;
  Functions& operator=(const Functions&) = delete;

  /// Power, Log, Exp, Modulo of floats, ToString, conversions of symbols, and Concatenate to Hash. `operand`
  /// is the first operand's type. Gives nothing where the operation fails; see `can_fail`.
  std::optional<Word> apply(Operation operation, TypeId operand, std::span<const Word> operands);

  /// False if an operand does not fit the functor's width; `result` is then a symbol that says so.
  bool call(FunctorId functor, std::span<const Word> operands, Word& result);

  /// Why any operation failed on these operands, with their values: "overflow in 21 * 2432902008176640000".
  [[nodiscard]] std::string describe_failure(Operation operation, TypeId operand,
                                             std::span<const Word> operands) const;

  /// The value that `autoinc` gives next.
  [[nodiscard]] Word next_unique() const;
  void set_next_unique(Word value);

  /// What the user should hear about the calls so far. Only for when none is under way.
  [[nodiscard]] std::optional<std::string> warning() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gyre
