#include "runtime/functions/patterns.h"

#include <oneapi/tbb/enumerable_thread_specific.h>
#include <re2/re2.h>

#include <unordered_map>

#include "runtime/base/error.h"
#include "runtime/functions/ecmascript.h"

namespace gyre {
namespace {

/// Patterns may be data, so a cache that reaches this size starts afresh.
constexpr size_t kMostCached = 4096;

struct Compiled {
  std::unique_ptr<RE2> matcher;  ///< Null for a pattern that is malformed or has a fault.
  std::string fault;
};

Compiled compile(std::string_view pattern) {
  RE2::Options options;
  options.set_encoding(RE2::Options::EncodingLatin1);
  options.set_log_errors(false);
  try {
    const std::optional<std::string> translated = to_re2(pattern);
    if (!translated) return {};
    if (auto matcher = std::make_unique<RE2>(*translated, options); matcher->ok())
      return {std::move(matcher)};
    return {nullptr, "it is too large, or repeats a part more than 1000 times"};
  } catch (const Error& fault) {
    return {nullptr, fault.what()};
  }
}

struct Cache {
  std::unordered_map<Word, Compiled> compiled;
  std::optional<Word> malformed;
};

}  // namespace

/// Each thread has its own, because RE2 locks a pattern while it matches.
struct Patterns::Caches : tbb::enumerable_thread_specific<Cache> {};

Patterns::Patterns(const ValuePool& pool) : pool_(pool), caches_(std::make_unique<Caches>()) {}
Patterns::~Patterns() = default;

std::optional<Word> Patterns::matches(Word pattern, Word text) {
  auto& cache = caches_->local().compiled;
  auto known = cache.find(pattern);
  if (known == cache.end()) {
    if (cache.size() == kMostCached) cache.clear();
    known = cache.emplace(pattern, compile(pool_.symbol(pattern))).first;
  }
  const auto& [matcher, fault] = known->second;
  if (!fault.empty()) return std::nullopt;
  if (!matcher) {
    caches_->local().malformed = pattern;
    return from_number(-1);
  }
  const std::string_view subject = pool_.symbol(text);
  return RE2::FullMatch(re2::StringPiece(subject.data(), subject.size()), *matcher) ? 1 : 0;
}

std::optional<Word> Patterns::malformed() const {
  for (const Cache& cache : *caches_) {
    if (cache.malformed) return cache.malformed;
  }
  return std::nullopt;
}

std::string Patterns::fault(Word pattern) const { return compile(pool_.symbol(pattern)).fault; }

}  // namespace gyre
