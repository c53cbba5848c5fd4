#include "runtime/functions/patterns.h"

#include <oneapi/tbb/enumerable_thread_specific.h>
#include <re2/re2.h>

#include <unordered_map>

namespace gyre {
namespace {

/// Patterns may be data, so a cache that reaches this size starts afresh.
constexpr size_t kMostCached = 4096;

std::unique_ptr<RE2> compile(std::string_view pattern) {
  RE2::Options options;
  options.set_encoding(RE2::Options::EncodingLatin1);
  options.set_log_errors(false);
  options.set_never_capture(true);
  return std::make_unique<RE2>(re2::StringPiece(pattern.data(), pattern.size()), options);
}

}  // namespace

/// Each thread has its own, because RE2 locks a pattern while it matches.
struct Patterns::Caches : tbb::enumerable_thread_specific<std::unordered_map<Word, std::unique_ptr<RE2>>> {};

Patterns::Patterns(const ValuePool& pool) : pool_(pool), caches_(std::make_unique<Caches>()) {}
Patterns::~Patterns() = default;

std::optional<bool> Patterns::matches(Word pattern, Word text) {
  auto& cache = caches_->local();
  auto known = cache.find(pattern);
  if (known == cache.end()) {
    if (cache.size() == kMostCached) cache.clear();
    known = cache.emplace(pattern, compile(pool_.symbol(pattern))).first;
  }
  if (!known->second->ok()) return std::nullopt;
  const std::string_view subject = pool_.symbol(text);
  return RE2::FullMatch(re2::StringPiece(subject.data(), subject.size()), *known->second);
}

std::string Patterns::fault(Word pattern) const { return compile(pool_.symbol(pattern))->error(); }

}  // namespace gyre
