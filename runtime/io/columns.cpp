#include "runtime/io/columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "runtime/base/lists.h"
#include "runtime/base/text.h"
#include "runtime/io/bad_data.h"
#include "runtime/io/padding.h"

namespace gyre::io {
namespace {

/// In Neo4j's headers, that of `since:int` is `since`, and that of `:TYPE` is `TYPE`.
std::string_view property_of(std::string_view name) {
  if (name.starts_with(':')) return name.substr(1, name.find('(') - 1);
  return name.substr(0, name.find(':'));
}

/// Gives the ID space, as in `:START_ID(Person)`, if the name has Neo4j's mark.
std::optional<std::string_view> after_mark(std::string_view name, std::string_view mark) {
  name = without_padding(name);
  name.remove_prefix(std::min(name.find(':'), name.size()));
  const size_t end = std::min(name.find_first_of("({"), name.size());
  return same_name(name.substr(0, end), mark) ? std::optional(name.substr(end)) : std::nullopt;
}

/// A name that matches exactly is preferred. Gives nothing unless it is just one column.
std::optional<size_t> find_name(const std::vector<std::string>& names, const std::string& wanted) {
  const auto similar = [&](const std::string& name) { return same_name(name, wanted); };
  if (std::ranges::count(names, wanted) == 1) return std::ranges::find(names, wanted) - names.begin();
  if (std::ranges::count_if(names, similar) == 1) return std::ranges::find_if(names, similar) - names.begin();
  return std::nullopt;
}

enum class End : uint8_t { Neither, Tail, Head };

End end_named(std::string_view name) {
  if (after_mark(name, ":START_ID")) return End::Tail;
  if (after_mark(name, ":END_ID")) return End::Head;
  std::string word;
  for (const char byte : name) {
    if (is_ascii_letter(byte) || is_digit(byte)) word += ascii_lower(byte);
  }
  for (const std::string_view suffix : {"id", "node", "vertex"}) {
    if (word.ends_with(suffix)) word.resize(word.size() - suffix.size());
  }
  if (word == "from" || word == "source" || word == "src") return End::Tail;
  const bool head =
      word == "to" || word == "target" || word == "dst" || word == "dest" || word == "destination";
  return head ? End::Head : End::Neither;
}

std::optional<size_t> find_like_name(const std::vector<std::string>& names, const std::string& wanted) {
  const End end = end_named(wanted);
  const auto first = [&](const auto& test) -> std::optional<size_t> {
    if (std::ranges::count_if(names, test) != 1) return std::nullopt;
    return std::ranges::find_if(names, test) - names.begin();
  };
  if (is_neo4j_header(names)) {
    const std::string_view mark = end == End::Tail ? ":START_ID" : ":END_ID";
    const auto marked = first([&](const auto& name) { return after_mark(name, mark).has_value(); });
    if (marked && end != End::Neither) return marked;
    if (const auto named = first([&](const auto& name) { return same_name(property_of(name), wanted); }))
      return named;
  }
  if (const auto named = find_name(names, wanted); named || end == End::Neither) return named;
  return first([&](const auto& name) { return end_named(name) == end; });
}

/// Each declared column takes the field of its name. The others take what is left, the ends of an edge first.
Picks pick_in_graph(const Reading& reading, const TableColumns& table) {
  const auto find = [&](const std::string& name) {
    // An attribute may be called `source` too.
    if (table.of_format && table.names[0] == "from" && end_named(name) != End::Neither)
      return std::optional<size_t>(end_named(name) == End::Tail ? 0 : 1);
    return find_like_name(table.names, name);
  };
  std::vector<std::optional<size_t>> named;
  for (const Attribute& column : reading.schema.columns) {
    const std::optional<size_t> field = find(column.name);
    named.push_back(std::ranges::count(named, field) == 0 ? field : std::nullopt);
  }
  std::vector<std::optional<size_t>> rest{find("from"), find("to")};
  for (size_t field = 0; field < table.width; ++field) rest.emplace_back(field);
  Picks picks;
  for (std::optional<size_t>& field : named) {
    for (auto next = rest.begin(); !field && next != rest.end(); ++next) {
      if (std::ranges::count(named, *next) == 0) field = *next;
    }
    if (field) picks.push_back(*field);
  }
  return picks;
}

std::string list_of(const TableColumns& table, const Picks& picks) {
  return joined(picks, [&](size_t field) {
    const std::string number = std::to_string(field + 1);
    return table.names.empty() ? number : fmt::format("{} ({})", number, quoted_excerpt(table.names[field]));
  });
}

size_t find_requested(const TableColumns& table, const std::string& request) {
  if (const auto position = position_of(request); position && *position < table.width) return *position;
  if (const auto named = find_like_name(table.names, request)) return *named;
  Picks all(table.width);
  for (size_t field = 0; field < all.size(); ++field) all[field] = field;
  throw BadData(fmt::format("`--columns` asks for {}, which is not exactly one of the columns: {}",
                            quoted_excerpt(request), list_of(table, all)));
}

/// pandas leaves its index without a name, and calls it "Unnamed: 0" when it has read such a file.
bool is_index(const TableColumns& table, size_t field) {
  if (table.names.empty()) return table.is_empty(field);
  const std::string_view name = without_padding(table.names[field]);
  return name.empty() || name == "#" || name.starts_with("Unnamed: ");
}

}  // namespace

bool same_name(std::string_view left, std::string_view right) {
  return std::ranges::equal(without_padding(left), without_padding(right), {}, ascii_lower, ascii_lower);
}

std::optional<size_t> position_of(std::string_view number) {
  number = without_padding(number);
  size_t value = 0;
  const char* const first = number.data();
  const char* const end = first + number.size();
  if (std::from_chars(first, end, value).ptr != end || value == 0) return std::nullopt;
  return value - 1;
}

std::optional<Picks> find_declared_names(const Reading& reading, const std::vector<std::string>& names) {
  Picks picks;
  for (const Attribute& column : reading.schema.columns) {
    const std::optional<size_t> field = find_like_name(names, column.name);
    if (!field || std::ranges::count(picks, *field) > 0) return std::nullopt;
    picks.push_back(*field);
  }
  return picks;
}

bool is_neo4j_header(const std::vector<std::string>& names) {
  return std::ranges::any_of(names, [](const std::string& name) {
    return after_mark(name, ":ID") || after_mark(name, ":START_ID") || after_mark(name, ":END_ID");
  });
}

bool names_edge_end(std::string_view name) { return end_named(name) != End::Neither; }

void check_direction(const Reading& reading, const std::vector<std::string>& names, const Picks& picks) {
  if (picks.size() < 2 || names.size() <= std::max(picks[0], picks[1]) || !reading.source.columns.empty())
    return;
  const bool head_first = end_named(reading.schema.columns[0].name) == End::Head;
  if (head_first || end_named(names[picks[0]]) != End::Head || end_named(names[picks[1]]) != End::Tail)
    return;
  throw BadData(
      fmt::format("the edges' direction is ambiguous: the column {} stands before {}; give the order for "
                  "`{}` with `--columns`",
                  quoted_excerpt(names[picks[0]]), quoted_excerpt(names[picks[1]]), reading.schema.name));
}

Picks pick_columns(const Reading& reading, const TableColumns& table) {
  Picks picks;
  for (const std::string& request : reading.source.columns) picks.push_back(find_requested(table, request));
  if (!picks.empty()) return picks;
  if (table.width >= reading.arity() && (table.of_format || is_neo4j_header(table.names)))
    return pick_in_graph(reading, table);
  if (auto named = find_declared_names(reading, table.names)) return *named;
  size_t index_columns = 0;
  for (size_t field = 0; field < table.width && picks.size() < reading.arity(); ++field) {
    const bool spare = table.width - field > reading.arity() - picks.size();
    const bool gap = table.is_empty(field) && is_index(table, field) &&
                     reading.kind(picks.size()) != Kind::Symbol && !reading.is_optional(picks.size());
    if (picks.empty() && is_index(table, field) && (spare || !table.names.empty())) {
      ++index_columns;
    } else if (!gap || !spare) {
      picks.push_back(field);
    }
  }
  check_direction(reading, table.names, picks);
  if (picks.size() == reading.arity()) return picks;
  throw BadData(fmt::format(
      "`{}` has {} columns, and the file has only {}{}", reading.schema.name, reading.arity(), picks.size(),
      index_columns > 0 ? " besides its unnamed index; `--columns` can pick that too" : ""));
}

void notify_of_picks(const Reading& reading, const TableColumns& table, const Picks& picks) {
  std::set<std::string_view> id_spaces;
  for (const std::string& name : table.names) {
    for (const std::string_view mark : {":START_ID", ":END_ID"}) {
      if (const auto space = after_mark(name, mark)) id_spaces.insert(*space);
    }
  }
  if (id_spaces.size() > 1)
    reading.notify("the two ends have different ID spaces, so one ID may stand for two vertices");
  if (!reading.source.columns.empty() || picks.empty()) return;
  bool unused = false;
  for (size_t field = 0; field < table.width; ++field)
    unused = unused || (!table.is_empty(field) && std::ranges::count(picks, field) == 0);
  const bool other_names = !table.names.empty() && !(table.of_format && table.width <= 2) &&
                           !find_declared_names(reading, table.names);
  if (!unused && !other_names && (table.of_format || std::ranges::is_sorted(picks))) return;
  reading.notify(fmt::format("`{0}` takes column{1} {2} of {3}; `--columns {0}=...` picks others",
                             reading.schema.name, picks.size() == 1 ? "" : "s", list_of(table, picks),
                             table.width));
}

}  // namespace gyre::io
