// How several readers divide one input, and agree on what they have found in it.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runtime/io/bad_data.h"

namespace gyre::io {

/// One of `count` readers that together deliver each row once. Only reader 0 notifies the user.
struct InputSplit {
  size_t index = 0;
  size_t count = 1;
  /// Gives every reader's bytes, by index. All readers call it at the same points.
  std::function<std::vector<std::string>(std::string_view own)> gather = [](std::string_view own) {
    return std::vector{std::string(own)};
  };
  /// Each reader of a plain text file reads one range of it. With this, each goes through all of it, and
  /// parses every `count`th block, as for a compressed one.
  bool scans = false;

  [[nodiscard]] uint64_t sum(uint64_t own) const;
};

/// A range ended at a line break within quotes. Thrown to all readers, which must drop their rows and scan.
class RowAcrossSplits : public std::exception {};

/// What a reader has found in its part of a text.
struct Finding {
  uint64_t lines = 0;
  std::string tail;  ///< The last few lines.
  bool ends_within_quotes = false;
  std::optional<BadData> fault;
};

/// The finding that one reader alone would have, from those of readers that had ranges or that scanned.
Finding join_ranges(const InputSplit& split, const Finding& own);
Finding join_scans(const InputSplit& split, Finding own);

}  // namespace gyre::io
