#include "runtime/functions/patterns.h"

#include <oneapi/tbb/enumerable_thread_specific.h>
#include <re2/re2.h>

#include <algorithm>
#include <span>
#include <unordered_map>

#include "runtime/base/error.h"
#include "runtime/functions/unicode.h"

namespace gyre {
namespace {

using enum PatternUnit;

/// Patterns may be data, so a cache that reaches this size starts afresh.
constexpr size_t kMostCached = 4096;

struct Compiled {
  std::unique_ptr<RE2> matcher;  ///< Null for a pattern that is malformed or has a fault.
  std::string fault;
  /// For a pattern that is one class, as `[^0-9]` is, whether each character of ASCII is in it.
  std::vector<uint8_t> members;
};

std::vector<uint8_t> members_of_class(std::string_view translated, const RE2& matcher) {
  std::vector<uint8_t> members;
  if (!translated.starts_with("([") || translated.find(']') != translated.size() - 2) return members;
  for (int code = 0; code <= INT8_MAX; ++code)
    members.push_back(RE2::FullMatch(std::string(1, static_cast<char>(code)), matcher) ? 1 : 0);
  return members;
}

Compiled compile(std::string_view pattern, PatternUnit unit) {
  RE2::Options options;
  if (unit == Byte) options.set_encoding(RE2::Options::EncodingLatin1);
  options.set_log_errors(false);
  try {
    const std::optional<std::string> translated = to_re2(pattern, unit);
    if (!translated) return {};
    if (auto matcher = std::make_unique<RE2>(*translated, options); matcher->ok()) {
      std::vector<uint8_t> members = members_of_class(*translated, *matcher);
      return {std::move(matcher), "", std::move(members)};
    }
    return {nullptr, "it is too large, or repeats a part more than 1000 times"};
  } catch (const Error& fault) {
    return {nullptr, fault.what()};
  }
}

struct Cache {
  std::unordered_map<Word, Compiled> compiled;
  std::optional<Word> malformed;

  const Compiled& find(Word pattern, PatternUnit unit, const ValuePool& pool) {
    const Word key = (2 * pattern) + static_cast<Word>(unit);
    if (const auto known = compiled.find(key); known != compiled.end()) return known->second;
    if (compiled.size() == kMostCached) compiled.clear();
    return compiled.emplace(key, compile(pool.symbol(pattern), unit)).first->second;
  }
};

/// Looks for the first match from `start` on, and fills in the whole match and then the groups.
bool search(const RE2& matcher, std::string_view text, size_t start, std::span<re2::StringPiece> groups) {
  return matcher.Match({text.data(), text.size()}, start, text.size(), RE2::UNANCHORED, groups.data(),
                       static_cast<int>(groups.size()));
}

}  // namespace

/// Each thread has its own, because RE2 locks a pattern while it matches.
struct Patterns::Caches : tbb::enumerable_thread_specific<Cache> {};

Patterns::Patterns(const ValuePool& pool) : pool_(pool), caches_(std::make_unique<Caches>()) {}
Patterns::~Patterns() = default;

std::optional<Word> Patterns::matches(Word pattern, Word text) {
  const auto& [matcher, fault, members] = caches_->local().find(pattern, Byte, pool_);
  if (!fault.empty()) return std::nullopt;
  if (!matcher) {
    caches_->local().malformed = pattern;
    return from_number(-1);
  }
  const std::string_view subject = pool_.symbol(text);
  return RE2::FullMatch(re2::StringPiece(subject.data(), subject.size()), *matcher) ? 1 : 0;
}

std::optional<bool> Patterns::finds(Word pattern, Word text) {
  const RE2* matcher = caches_->local().find(pattern, Character, pool_).matcher.get();
  if (matcher == nullptr) return std::nullopt;
  return search(*matcher, pool_.symbol(text), 0, {});
}

std::optional<std::string> Patterns::replaced(Word pattern, Word with, Word text) {
  const auto& [matcher, fault, members] = caches_->local().find(pattern, Character, pool_);
  if (!matcher) return std::nullopt;
  const std::string_view subject = pool_.symbol(text);
  const std::string_view replacement = pool_.symbol(with);
  std::string result;
  if (std::ranges::all_of(subject, [known = members.size()](unsigned char byte) { return byte < known; }) &&
      !members.empty()) {
    for (const char byte : subject) {
      if (members[static_cast<uint8_t>(byte)] != 0) result += replacement;
      if (members[static_cast<uint8_t>(byte)] == 0) result += byte;
    }
    return result;
  }
  size_t copied = 0;
  re2::StringPiece found;
  for (size_t next = 0; next <= subject.size() && search(*matcher, subject, next, {&found, 1});) {
    const auto start = static_cast<size_t>(found.data() - subject.data());
    result.append(subject.substr(copied, start - copied)).append(replacement);
    copied = start + found.size();
    next = found.empty() ? end_of_character(subject, copied) : copied;
  }
  return result.append(subject.substr(copied));
}

std::string_view Patterns::extracted(Word pattern, Word text) {
  const RE2* matcher = caches_->local().find(pattern, Character, pool_).matcher.get();
  if (matcher == nullptr) return "";
  const std::map<int, std::string>& named = matcher->CapturingGroupNames();
  std::vector<re2::StringPiece> groups(named.empty() ? 1 : static_cast<size_t>(named.begin()->first) + 1);
  if (!search(*matcher, pool_.symbol(text), 0, groups) || groups.back().empty()) return "";
  return {groups.back().data(), groups.back().size()};
}

std::optional<Word> Patterns::malformed() const {
  for (const Cache& cache : *caches_) {
    if (cache.malformed) return cache.malformed;
  }
  return std::nullopt;
}

std::string Patterns::fault(Word pattern, PatternUnit unit) const {
  const std::string fault = compile(pool_.symbol(pattern), unit).fault;
  return fault.empty() ? "it is malformed" : fault;
}

}  // namespace gyre
