// What a session reads off the tokens of a statement, before the front end sees it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/base/declarations.h"

namespace gyre {

/// `?- body order by a desc, b limit 10.`
struct OrderedQuery {
  /// Throws Error if what follows the body is malformed.
  explicit OrderedQuery(const std::string& text);

  /// Throws Error for a name that is no column of the answer.
  [[nodiscard]] std::vector<SortKey> order_in(const Schema& answer) const;

  std::string plain;                               ///< `?- body.`
  std::vector<std::pair<std::string, bool>> keys;  ///< Each name, and whether it descends.
  std::optional<uint64_t> limit;
};

/// The statements of a text whose last dot may be left out. None if it is unfinished even with one.
std::vector<std::string> finished_statements(const std::string& text);

/// With `?-` in front, unless it has that.
std::string as_query(std::string_view text);

/// Whether the statement is a query whose dot is still to come, as when its limit is on the next line.
bool is_open_query(std::string_view statement);

/// The relations in the heads of a rule; none for any other statement.
std::vector<std::string> heads_of(std::string_view statement);

/// The name in a `.decl`; empty for any other statement.
std::string declared_by(std::string_view statement);

}  // namespace gyre
