#pragma once

#include <functional>
#include <memory>

#include "compiler/syntax/token.h"

namespace gyre::syntax {

/// Finds the file that one of the preprocessor's line markers names.
using FileFinder = std::function<FileId(std::string_view path)>;

/// The tokens of `text`, which must outlive them. With `find_file` the text is the preprocessor's output, and
/// positions follow its line markers.
class Lexer {
 public:
  Lexer(std::string_view text, FileId file, FileFinder find_file = {});
  ~Lexer();
  Lexer(const Lexer&) = delete;
  Lexer& operator=(const Lexer&) = delete;

  /// After the last token, End for ever.
  Token next();

 private:
  struct Automaton;

  Token scan();
  void advance_to(size_t offset);
  void follow_marker(std::string_view line);

  std::string_view text_;
  FileFinder find_file_;
  std::unique_ptr<Automaton> automaton_;
  size_t offset_ = 0;
  SourceSpan position_;  ///< Of `offset_`.
};

}  // namespace gyre::syntax
