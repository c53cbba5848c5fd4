#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "runtime/base/source.h"

namespace gyre {

/// Collects the errors and warnings of one program. Each position keeps only its first error, so a rule that
/// is copied by components or disjunctions is reported once.
class Diagnostics {
 public:
  explicit Diagnostics(const SourceFiles& files) : files_(files) {}

  /// Throws Error once there are too many to be of use.
  void error(SourceSpan span, std::string message);
  void warning(SourceSpan span, std::string message);

  /// Throws Error with this error and all earlier ones.
  [[noreturn]] void fatal(SourceSpan span, std::string message);
  void throw_if_errors() const;

  /// Grows with every call of `error`, so that a step can tell whether it failed.
  [[nodiscard]] size_t faults() const { return faults_; }

  /// In the order of the text, each ready to print.
  [[nodiscard]] std::vector<std::string> warnings() const;

  /// "file:line", to mention a second position in a message.
  [[nodiscard]] std::string place(SourceSpan span) const;

 private:
  struct Entry {
    SourceSpan span;
    std::string message;
  };
  using Entries = std::map<std::tuple<uint32_t, uint32_t, uint32_t>, Entry>;

  static void add(Entries& entries, SourceSpan span, std::string message);
  [[nodiscard]] std::string report() const;

  const SourceFiles& files_;
  Entries errors_;
  Entries warnings_;
  size_t faults_ = 0;
};

/// "; did you mean 'edge'?" for the candidate nearest to `name`, or `otherwise` if none is near.
std::string did_you_mean(std::string_view name, const std::vector<std::string_view>& candidates,
                         std::string_view otherwise = "");

/// "1 column", "2 columns".
std::string counted(size_t count, std::string_view noun);

}  // namespace gyre
