// The program of a session: the files that were loaded, and the statements that were typed.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/base/source.h"
#include "runtime/io/inference.h"

namespace gyre {

/// A typed fact of constants is a *row*. The session holds those as it holds input, so no plan depends on
/// them.
class SessionText {
 public:
  /// A fact that has ":-" in a symbol is missed, which only costs time.
  static bool is_fact(std::string_view statement);

  /// Reads the file, in place of an earlier reading of it. One that is `temporary` also takes the place of
  /// the temporary one before it. Returns whether it took the place of any.
  bool load(const std::string& path, bool temporary);
  /// As a file that cannot be read again. Returns its name in messages.
  std::string load_text(std::string text);
  void reload();

  void add(std::string statement, bool is_row = false);

  /// Removes each statement with these tokens, also from the copies of files. False if there is none.
  bool remove(std::string_view statement);
  /// The same for typed rows alone.
  bool remove_row(std::string_view fact);
  /// Notes that a row of a file or an input was retracted. The files keep it until the next `load`.
  void hide(std::string fact) { hidden_.push_back(std::move(fact)); }
  [[nodiscard]] bool hides_rows() const { return !hidden_.empty(); }

  /// Declarations that stand in until the program has its own, by relation.
  std::map<std::string, io::Inference> inferred;
  /// Drops those that the front end's message says are declared again. False if there is none.
  bool drop_redeclared(std::string_view message);

  [[nodiscard]] std::vector<SourceFile> sources(bool with_rows) const;

  /// All of it, as one program.
  [[nodiscard]] std::string whole() const;

  /// Rules, blocks and components, as they were written.
  [[nodiscard]] std::vector<std::string> rules() const;
  /// All that the files have and that were typed.
  [[nodiscard]] std::vector<std::string> statements() const;

 private:
  struct File {
    SourceFile source;
    bool temporary = false;
    bool is_on_disk = true;
  };

  struct Statement {
    std::string text;
    bool is_row = false;
  };

  bool remove_from_files(std::string_view statement);
  void remove_hidden();

  std::vector<File> files_;
  std::vector<Statement> statements_;
  std::vector<std::string> hidden_;
};

}  // namespace gyre
