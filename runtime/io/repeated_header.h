#pragma once

#include "runtime/io/fields.h"

namespace gyre::io {

/// Recognizes a header where it comes again, as in files that were joined: with its names in any order and
/// letter case. A program that writes a header quotes all its names or none. So a line with only some in
/// quotes is a row, and that is how Gyre writes one.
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

  [[nodiscard]] std::vector<Name> names_of(const Record& record) const;

  bool keeps_order_ = false;  ///< pandas' `0,1` is never `1,0`, which is a likely row.
  std::vector<Name> names_;
};

}  // namespace gyre::io
