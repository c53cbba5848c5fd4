#pragma once

#include <memory>
#include <span>

#include "runtime/base/value_pool.h"

namespace gyre {

/// The parts of `split`. A rule asks for them one at a time, so each thread remembers those of its last
/// texts.
class Splitter {
 public:
  explicit Splitter(const ValuePool& pool);
  ~Splitter();
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;

  /// An empty separator gives each character. The result is valid until this thread's next call.
  std::span<const std::string_view> parts(Word text, Word separator);

 private:
  struct Caches;
  const ValuePool& pool_;
  std::unique_ptr<Caches> caches_;
};

}  // namespace gyre
