#pragma once

#include "runtime/io/fields.h"

namespace gyre::io {

/// Recognizes a header where it comes again, as in files that were joined: with its names in any order and
/// letter case. Other quotes than the header's make it a row.
class RepeatedHeader {
 public:
  RepeatedHeader() = default;
  explicit RepeatedHeader(const Record& header);

  [[nodiscard]] bool is(const Record& record) const;

  /// A quick test of a line that starts with neither a space nor a quote: false if it is no header.
  [[nodiscard]] bool may_start(std::string_view text) const;

 private:
  struct Name {
    std::string text;  ///< In lower case.
    bool quoted = false;

    auto operator<=>(const Name&) const = default;
  };

  static std::vector<Name> sorted_names(const Record& record);

  std::vector<Name> names_;
};

}  // namespace gyre::io
