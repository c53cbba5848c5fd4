// The program of a session: the files that were loaded, and the statements that were typed.
#pragma once

#include <string>
#include <vector>

#include "runtime/base/source.h"

namespace gyre {

class SessionText {
 public:
  /// A fact that has ":-" in a symbol is missed, which only costs time.
  static bool is_fact(std::string_view statement);

  /// Reads the file, in place of an earlier reading of it. One that is `temporary` also takes the place of
  /// the temporary one before it.
  void load(const std::string& path, bool temporary);
  void reload();

  void add(std::string statement) { statements_.push_back(std::move(statement)); }

  /// Removes each statement with these tokens, also from the copies of files. False if there is none.
  bool remove(std::string_view statement);

  /// Whether other statements are valid does not depend on facts, so a check may leave the typed ones out.
  [[nodiscard]] std::vector<SourceFile> sources(bool with_typed_facts) const;

  /// All of it, as one program.
  [[nodiscard]] std::string whole() const;

  /// Rules, blocks and components, as they were written.
  [[nodiscard]] std::vector<std::string> rules() const;

 private:
  struct File {
    SourceFile source;
    bool temporary = false;
  };

  std::vector<File> files_;
  std::vector<std::string> statements_;
};

}  // namespace gyre
