// What the prompt shows, as text.
#pragma once

#include "compiler/driver/session.h"

namespace gyre::repl {

/// The colours of one stream.
class Palette {
 public:
  /// There are none unless `descriptor` is a terminal and NO_COLOR is unset or empty.
  explicit Palette(int descriptor);

  [[nodiscard]] std::string heading(std::string_view text) const { return painted(text, "1"); }
  [[nodiscard]] std::string aside(std::string_view text) const { return painted(text, "2"); }
  [[nodiscard]] std::string failure(std::string_view text) const { return painted(text, "31"); }

 private:
  [[nodiscard]] std::string painted(std::string_view text, std::string_view code) const;

  bool colours_ = false;
};

/// Aligned columns under their names, then the number of rows and the time.
std::string table_text(const Session::Answer& answer, double seconds, const Palette& palette);

std::string declaration_text(const logical::Relation& relation, const logical::Program& program);

/// The phases, the loops and the slowest rules.
std::string profile_text(const Schedule& schedule, const Profile& profile, const Palette& palette);

}  // namespace gyre::repl
