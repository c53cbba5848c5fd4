#include "runtime/functions/splitter.h"

#include <oneapi/tbb/enumerable_thread_specific.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "runtime/functions/unicode.h"

namespace gyre {
namespace {

struct Split {
  std::optional<std::pair<Word, Word>> operands;
  std::vector<std::string_view> parts;
};

/// The latest first. There is one for each `split` of a rule, as of a text into lines and those into words.
using Cache = std::array<Split, 4>;

void split(std::string_view text, std::string_view separator, std::vector<std::string_view>& parts) {
  parts.clear();
  while (true) {
    const size_t end = separator.empty() ? end_of_character(text, 0) : text.find(separator);
    parts.push_back(text.substr(0, end));
    if (end >= text.size()) return;
    text.remove_prefix(end + separator.size());
  }
}

}  // namespace

struct Splitter::Caches : tbb::enumerable_thread_specific<Cache> {};

Splitter::Splitter(const ValuePool& pool) : pool_(pool), caches_(std::make_unique<Caches>()) {}
Splitter::~Splitter() = default;

std::span<const std::string_view> Splitter::parts(Word text, Word separator) {
  Cache& cache = caches_->local();
  const std::optional operands = std::pair(text, separator);
  Split* const entry = std::ranges::find(cache.begin(), cache.end() - 1, operands, &Split::operands);
  if (entry->operands != operands) {
    entry->operands.reset();
    split(pool_.symbol(text), pool_.symbol(separator), entry->parts);
    entry->operands = operands;
  }
  std::rotate(cache.begin(), entry, entry + 1);
  return cache.front().parts;
}

}  // namespace gyre
