// Decides which of a table's columns fill the declared ones.
#pragma once

#include <optional>

#include "runtime/io/reading.h"

namespace gyre::io {

/// Positions in the table, from 0, one for each declared column.
using Picks = std::vector<size_t>;

/// The columns of a file or of an SQLite table.
struct TableColumns {
  size_t width = 0;
  std::vector<std::string> names;  ///< `width` of them, or none.
  std::vector<bool> empty;         ///< Those seen to have no value in any row: `width` of them, or none.
  bool of_format = false;          ///< The names are those that a graph format has, and not the file's own.

  [[nodiscard]] bool is_empty(size_t field) const { return !empty.empty() && empty[field]; }
};

/// Equal but for letter case and surrounding spaces.
bool same_name(std::string_view left, std::string_view right);

/// The position that a column's number stands for, if it is one.
std::optional<size_t> position_of(std::string_view number);

/// The positions of the declared columns' names, if the table has each. `source` may also stand for `from`,
/// `dst` for `to`, and so on, and Neo4j's `since:int` for `since`.
std::optional<Picks> find_declared_names(const Reading& reading, const std::vector<std::string>& names);

/// Whether the names have Neo4j's `:ID`, `:START_ID` or `:END_ID`.
bool is_neo4j_header(const std::vector<std::string>& names);

/// Throws BadData if the names show that these picks would turn every edge round.
void check_direction(const Reading& reading, const std::vector<std::string>& names, const Picks& picks);

/// Whether it is a usual name for one end of an edge.
bool names_edge_end(std::string_view name);

/// Those that the source asks for; or else those with the declared names; or else the first ones, passing
/// over an index, or with a graph's ends first. Throws BadData if there are none such.
Picks pick_columns(const Reading& reading, const TableColumns& table);

/// Tells the user which columns were taken, unless they asked for those, or it is all of them in order and
/// under no other names.
void notify_of_picks(const Reading& reading, const TableColumns& table, const Picks& picks);

}  // namespace gyre::io
