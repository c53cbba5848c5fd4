#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace gyre::io {

/// A fault in an input. `what()` is the cause alone; `read_rows` adds the file and the line.
class BadData : public std::runtime_error {
 public:
  explicit BadData(const std::string& cause, uint64_t line = 0) : std::runtime_error(cause), line_(line) {}

  /// From 1, in the text that the thrower was given; 0 where the fault has no line.
  [[nodiscard]] uint64_t line() const { return line_; }

 private:
  uint64_t line_;
};

}  // namespace gyre::io
