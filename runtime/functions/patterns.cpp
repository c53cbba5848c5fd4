#include "runtime/functions/patterns.h"

#include <oneapi/tbb/enumerable_thread_specific.h>
#include <re2/re2.h>

#include <regex>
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

/// The syntax of `match` is ECMAScript's. RE2 leaves out a part of that, and is more lenient in others.
bool is_malformed(std::string_view pattern) {
  constexpr size_t kLongestParsed = 1000;  // The standard library's parser is recursive.
  try {
    if (pattern.size() <= kLongestParsed) std::regex().assign(pattern.begin(), pattern.end());
    return false;
  } catch (const std::regex_error& error) {
    return error.code() != std::regex_constants::error_space;
  }
}

struct Cache {
  std::unordered_map<Word, std::unique_ptr<RE2>> compiled;  ///< Null for a malformed pattern.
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
    const std::string_view written = pool_.symbol(pattern);
    known = cache.emplace(pattern, is_malformed(written) ? nullptr : compile(written)).first;
    if (!known->second) caches_->local().malformed = pattern;
  }
  if (!known->second) return from_number(-1);
  if (!known->second->ok()) return std::nullopt;
  const std::string_view subject = pool_.symbol(text);
  return RE2::FullMatch(re2::StringPiece(subject.data(), subject.size()), *known->second) ? 1 : 0;
}

std::optional<Word> Patterns::malformed() const {
  for (const Cache& cache : *caches_) {
    if (cache.malformed) return cache.malformed;
  }
  return std::nullopt;
}

std::string Patterns::fault(Word pattern) const { return compile(pool_.symbol(pattern))->error(); }

}  // namespace gyre
