#include "runtime/checkpoint/identity.h"

#include <fmt/core.h>

#include "runtime/checkpoint/format/checksum.h"
#include "runtime/functions/value_hash.h"

namespace gyre::checkpoint {
namespace {

uint64_t sum_of_rows(const Chunk& batch, const RowType& type, std::vector<Word>& words) {
  const size_t arity = type.columns.size();
  words.resize(batch.count * arity);
  for (size_t column = 0; column < arity; ++column) {
    const Column values = batch.columns[column];
    const TypeId own = type.columns[column].type;
    const bool has_handles = !is_numeric(type.types[own].kind);
    for (size_t row = 0; row < batch.count; ++row)
      words[(row * arity) + column] =
          has_handles ? hash_as_written(values[row], own, type.types, type.pool) : values[row];
  }
  uint64_t sum = 0;
  for (size_t row = 0; row < batch.count; ++row)
    sum += checksum(bytes_of(std::span(words).subspan(row * arity, arity)));
  return sum;
}

std::optional<std::string> first_difference(const Identity::Named& left, const Identity::Named& right) {
  std::vector<std::pair<std::string, std::string>> different;
  std::ranges::set_symmetric_difference(left, right, std::back_inserter(different));
  return different.empty() ? std::nullopt : std::optional(different.front().first);
}

[[noreturn]] void refuse(const Folder& folder, const std::string& difference) {
  throw Error(
      fmt::format("error: the checkpoint in {0} is of {1}; give this run a --job-dir of its own, or remove "
                  "{0} to start again",
                  folder.path().string(), difference));
}

}  // namespace

std::optional<std::string> digest_of_rows(const BaseRows& own, const RowType& type, const Cluster& cluster) {
  std::atomic<uint64_t> sum = 0;
  parallel_ranges(own.size(), 1, [&](size_t begin, size_t end) {
    std::vector<Word> words;
    for (size_t batch = begin; batch < end; ++batch) sum += sum_of_rows(own[batch]->words.chunk, type, words);
  });
  const uint64_t rows = cluster.sum(row_count(own));
  if (rows == 0) return std::nullopt;
  return fmt::format("{} {}", rows, hexadecimal(cluster.sum(sum)));
}

void require_same_program(const Folder& folder, const Identity& identity) {
  if (folder.found() && folder.found()->identity.program != identity.program)
    refuse(folder, "another program (its text, macros, outputs or --overflow differ)");
}

/// One program has other parameters only with another version of the standard library.
void require_same_parameters(const Folder& folder, const Identity& identity) {
  if (!folder.found()) return;
  for (const auto& [name, value] : folder.found()->identity.parameters) {
    const auto own = identity.parameters.find(name);
    if (own != identity.parameters.end() && own->second != value)
      refuse(folder, fmt::format("other parameters ({} was {}, and is {})", name, value, own->second));
  }
  // A checkpoint may also list functors that no rule calls.
  const Identity::Named& saved = folder.found()->identity.functors;
  for (const auto& [name, digest] : identity.functors) {
    if (const auto known = saved.find(name); known == saved.end() || known->second != digest)
      refuse(folder, fmt::format("another program (the library of the functor {} differs)", name));
  }
}

void require_same_inputs(const Folder& folder, const Identity& identity) {
  if (!folder.found()) return;
  if (const std::optional<std::string> name =
          first_difference(folder.found()->identity.inputs, identity.inputs))
    refuse(folder, fmt::format("other input (the rows of {} differ)", *name));
}

}  // namespace gyre::checkpoint
