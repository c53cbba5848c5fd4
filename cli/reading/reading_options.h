// The options that say how to read a saved file. The command line and the prompt share them.
#pragma once

#include <map>

#include "runtime/io/input.h"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's.
class App;
}

namespace gyre::cli {

/// The two sides of an option's `NAME=VALUE`. Throws CLI::ValidationError, which shows the `form`.
std::pair<std::string, std::string> split_setting(const std::string& text, const std::string& option,
                                                  const std::string& form);

class ReadingOptions {
 public:
  using Paths = std::multimap<std::string, std::string>;  ///< By relation.

  /// The app writes to this object when it parses.
  void add_to(CLI::App& app);

  /// Takes these values of `--format` away, for a command to which they mean something else. Gives the last.
  std::string take_format(const std::vector<std::string>& values);

  /// By relation. Throws CLI::ValidationError for an option about any other relation.
  [[nodiscard]] std::multimap<std::string, io::Source> sources(const Paths& paths) const;

 private:
  std::vector<std::string> headers_;
  std::vector<std::string> no_headers_;
  std::vector<std::string> columns_;
  std::vector<std::string> formats_;
  std::string comments_;
  std::string encoding_;
  std::string spaces_;
  std::string repeated_header_;
};

/// `options` is a line of such options. Throws Error for a wrong one.
io::Source source_with(const std::string& options, const std::string& relation, const std::string& path);

}  // namespace gyre::cli
