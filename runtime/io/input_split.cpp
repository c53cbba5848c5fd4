#include "runtime/io/input_split.h"

#include "runtime/base/bytes.h"

namespace gyre::io {
namespace {

std::vector<Finding> gather_findings(const InputSplit& split, const Finding& own) {
  std::string bytes;
  put(bytes, own.lines);
  put(bytes, own.tail);
  put(bytes, own.ends_within_quotes);
  put(bytes, own.fault.has_value());
  if (own.fault) {
    put(bytes, std::string_view(own.fault->what()));
    put(bytes, own.fault->line());
  }
  std::vector<Finding> findings;
  for (std::string_view rest : split.gather(bytes)) {
    Finding& finding =
        findings.emplace_back(Finding{take<uint64_t>(rest), take<std::string>(rest), take<bool>(rest)});
    if (take<bool>(rest)) finding.fault = BadData{take<std::string>(rest), take<uint64_t>(rest)};
  }
  return findings;
}

}  // namespace

uint64_t InputSplit::sum(uint64_t own) const {
  uint64_t total = 0;
  for (const std::string& number : gather(std::to_string(own))) total += std::stoull(number);
  return total;
}

/// A range counts only if all before it are sound: otherwise it may begin in the middle of a row.
Finding join_ranges(const InputSplit& split, const Finding& own) {
  Finding whole;
  for (const Finding& next : gather_findings(split, own)) {
    if (next.ends_within_quotes) throw RowAcrossSplits();
    if (next.fault) return {.fault = BadData(next.fault->what(), whole.lines + next.fault->line())};
    whole.lines += next.lines;
    if (next.lines > 0) whole.tail = next.tail;
  }
  return whole;
}

Finding join_scans(const InputSplit& split, Finding own) {
  for (const Finding& other : gather_findings(split, own)) {
    if (other.fault && (!own.fault || other.fault->line() < own.fault->line())) own.fault = other.fault;
  }
  return own;
}

}  // namespace gyre::io
