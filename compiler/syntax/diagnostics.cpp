#include "compiler/syntax/diagnostics.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>

#include "compiler/syntax/limits.h"
#include "runtime/base/error.h"
#include "runtime/base/lists.h"

namespace gyre {
namespace {

/// The insertions, deletions, replacements and swaps that lead from one to the other, ignoring case. If they
/// are more than `most`, so is the result.
size_t edit_distance(std::string_view from, std::string_view to, size_t most) {
  const auto shared = static_cast<size_t>(std::ranges::mismatch(from, to).in1 - from.begin());
  from.remove_prefix(shared);
  to.remove_prefix(shared);
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(from[i - 1])) ==
           std::tolower(static_cast<unsigned char>(to[j - 1]));
  };
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above = row;
  std::vector<size_t> two_above = row;
  for (size_t i = 1; i <= from.size() && std::ranges::min(row) <= most; ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

void Diagnostics::add(Entries& entries, SourceSpan span, std::string message) {
  entries.try_emplace({span.file.index, span.line, span.column}, Entry{span, std::move(message)});
}

void Diagnostics::error(SourceSpan span, std::string message) {
  ++faults_;
  add(errors_, span, std::move(message));
  if (errors_.size() >= limits::kErrors) {
    throw Error(fmt::format("{}\nerror: stopped after {} errors", report(), errors_.size()));
  }
}

void Diagnostics::warning(SourceSpan span, std::string message) { add(warnings_, span, std::move(message)); }

void Diagnostics::fatal(SourceSpan span, std::string message) {
  errors_.erase({span.file.index, span.line, span.column});
  add(errors_, span, std::move(message));
  throw Error(report());
}

void Diagnostics::throw_if_errors() const {
  if (!errors_.empty()) throw Error(report());
}

std::string Diagnostics::report() const {
  const auto located = [&](const auto& error) {
    return located_message(excerpt(files_, error.second.span), "error", error.second.message);
  };
  return joined(errors_, located, "\n");
}

std::vector<std::string> Diagnostics::warnings() const {
  std::vector<std::string> texts;
  for (const auto& [position, entry] : warnings_) {
    if (texts.size() == limits::kWarnings) {
      texts.push_back(
          fmt::format("warning: {} not shown", counted(warnings_.size() - texts.size(), "warning")));
      break;
    }
    texts.push_back(located_message(excerpt(files_, entry.span), "warning", entry.message));
  }
  return texts;
}

std::string Diagnostics::place(SourceSpan span) const {
  return fmt::format("{}:{}", files_[span.file].name, span.line);
}

std::string did_you_mean(std::string_view name, const std::vector<std::string_view>& candidates,
                         std::string_view otherwise) {
  constexpr size_t kLongestName = 100;
  const size_t most_edits = std::min<size_t>(name.size() / 3, 3);
  std::pair<size_t, std::string_view> best{most_edits + 1, ""};
  for (const std::string_view candidate : candidates) {
    const auto [shorter, longer] = std::minmax({name.size(), candidate.size()});
    if (candidate == name || longer - shorter > most_edits || longer > kLongestName) continue;
    best = std::min(best, {edit_distance(name, candidate, most_edits), candidate});
  }
  return best.second.empty() ? std::string(otherwise) : fmt::format("; did you mean '{}'?", best.second);
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace gyre
