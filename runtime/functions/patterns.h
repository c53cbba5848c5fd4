#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtime/base/value_pool.h"
#include "runtime/functions/ecmascript.h"

namespace gyre {

/// The regular expressions of `match`, which work on bytes as Soufflé's do, and those of `replace` and
/// `extract`, which work on characters. Safe to call from several threads at once.
class Patterns {
 public:
  explicit Patterns(const ValuePool& pool);
  ~Patterns();
  Patterns(const Patterns&) = delete;
  Patterns& operator=(const Patterns&) = delete;

  /// 1 if the whole of one symbol matches the other, 0 if not, and -1 for a malformed pattern. Gives
  /// nothing for a pattern that is sound, but needs backtracking or is too large.
  std::optional<Word> matches(Word pattern, Word text);

  /// These give nothing for a pattern that cannot be used, for any reason.
  std::optional<bool> finds(Word pattern, Word text);
  std::optional<std::string> replaced(Word pattern, Word with, Word text);

  /// What the first group has in the first match, or the whole match if there is no group. Empty without one.
  std::string_view extracted(Word pattern, Word text);

  /// One of the malformed patterns that were tried.
  [[nodiscard]] std::optional<Word> malformed() const;

  /// Why a pattern cannot be used.
  [[nodiscard]] std::string fault(Word pattern, PatternUnit unit) const;

 private:
  struct Caches;
  const ValuePool& pool_;
  std::unique_ptr<Caches> caches_;
};

}  // namespace gyre
