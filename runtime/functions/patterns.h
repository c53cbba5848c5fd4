#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runtime/base/value_pool.h"

namespace gyre {

/// The regular expressions of `match`, which work on bytes. Safe to call from several threads at once.
class Patterns {
 public:
  explicit Patterns(const ValuePool& pool);
  ~Patterns();
  Patterns(const Patterns&) = delete;
  Patterns& operator=(const Patterns&) = delete;

  /// Whether the whole of one symbol matches the other. Gives nothing for a malformed pattern.
  std::optional<bool> matches(Word pattern, Word text);

  /// What is wrong with a malformed pattern.
  [[nodiscard]] std::string fault(Word pattern) const;

 private:
  struct Caches;
  const ValuePool& pool_;
  std::unique_ptr<Caches> caches_;
};

}  // namespace gyre
