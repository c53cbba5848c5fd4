// NetworkX's edge lists. A line has two vertices, and then a Python dictionary of the edge's attributes, a
// weight, or nothing.
#include <fmt/core.h>
#include <utf8/checked.h>

#include <algorithm>

#include "runtime/base/number_text.h"
#include "runtime/base/text.h"
#include "runtime/io/graph_rows.h"

namespace gyre::io {
namespace {

constexpr size_t kNone = std::string_view::npos;

/// The text of a string's `repr`.
std::string unescaped(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    const char code = text[at] == '\\' && at + 1 < text.size() ? text[++at] : '\0';
    const size_t digits = code == 'x' ? 2 : code == 'u' ? 4 : code == 'U' ? 8 : 0;
    if (digits == 0) {
      plain += code == 'n' ? '\n' : code == 'r' ? '\r' : code == 't' ? '\t' : text[at];
      continue;
    }
    const Word point =
        parse_numeric(fmt::format("0x{}", text.substr(at + 1, digits)), Kind::Unsigned).value_or(UINT32_MAX);
    try {
      utf8::append(static_cast<uint32_t>(point), std::back_inserter(plain));
    } catch (const utf8::exception&) {
      throw BadData(fmt::format("{} has an escape that is no character", quoted_excerpt(text)));
    }
    at += digits;
  }
  return plain;
}

/// Takes a Python literal, and the `:`, `,` or `}` after it. Gives a string's text, and any other as it is
/// written.
std::string take_literal(std::string_view& text) {
  size_t end = 0;
  char quote = 0;
  for (int depth = 0; end < text.size(); ++end) {
    const char byte = text[end];
    if (quote != 0) {
      end += byte == '\\' ? 1 : 0;
      quote = byte == quote ? '\0' : quote;
    } else if (depth == 0 && (byte == ':' || byte == ',' || byte == '}')) {
      break;
    } else {
      quote = byte == '\'' || byte == '"' ? byte : '\0';
      depth +=
          int{byte == '(' || byte == '[' || byte == '{'} - int{byte == ')' || byte == ']' || byte == '}'};
    }
  }
  if (end >= text.size()) throw BadData("the dictionary of attributes is not closed");
  std::string_view literal = trim(text.substr(0, end));
  text.remove_prefix(end + 1);
  // NumPy writes its scalars as `np.float64(0.5)`.
  if (literal.starts_with("np.") && literal.ends_with(')'))
    literal = literal.substr(0, literal.size() - 1).substr(literal.find('(') + 1);
  if (!literal.starts_with('\'') && !literal.starts_with('"')) return std::string(literal);
  return unescaped(literal.substr(1, literal.size() - 2));
}

/// Calls `take` with each key and value.
void parse_attributes(std::string_view dictionary,
                      const std::function<void(std::string, std::string)>& take) {
  if (dictionary.empty() || dictionary == "{}") return;
  if (!dictionary.starts_with('{')) return take("weight", std::string(dictionary));
  for (dictionary.remove_prefix(1); !dictionary.empty();) {
    std::string key = take_literal(dictionary);
    take(std::move(key), take_literal(dictionary));
  }
}

/// Leaves the two vertices in `words`, and gives the rest.
std::string_view split_edge(std::string_view line, Texts& words) {
  const size_t brace = line.ends_with('}') ? line.find('{') : kNone;
  const bool delimited = brace != kNone && brace > 0 && line[brace - 1] != ' ';
  split_words(line.substr(0, brace), words, delimited ? line.substr(brace - 1, 1) : " \t");
  if (words.size() != 2 && (words.size() != 3 || brace != kNone))
    throw BadData(fmt::format("expected two vertices, and perhaps a dictionary or a weight, and found {}",
                              quoted_excerpt(line)));
  const std::string_view rest = brace != kNone ? line.substr(brace) : words.size() > 2 ? words[2] : "";
  words.resize(2);
  return rest;
}

/// The ends, and the keys in the first lines.
std::vector<std::string> column_names(std::string_view text) {
  std::vector<std::string> names{"from", "to"};
  Texts lines;
  Texts words;
  split_words(text, lines, "\n");
  try {
    for (const std::string_view line : lines) {
      if (line.starts_with('#')) continue;
      parse_attributes(split_edge(line, words), [&](std::string key, const std::string& /*value*/) {
        if (std::find(names.begin() + 2, names.end(), key) == names.end()) names.push_back(std::move(key));
      });
    }
  } catch (const BadData&) {  // NOLINT(bugprone-empty-catch): it comes again, with its line, when the rows
                              // are read.
  }
  return names;
}

}  // namespace

void read_networkx(const Reading& reading, BlockReader& blocks) {
  std::vector<std::string> names = column_names(blocks.start());
  // A third column of symbols that names no key gets the whole dictionary.
  const bool whole = reading.arity() == 3 && reading.kind(2) == Kind::Symbol &&
                     reading.source.columns.empty() && std::ranges::none_of(names, [&](const auto& key) {
                       return same_name(key, reading.schema.columns[2].name);
                     });
  if (whole) names = {"from", "to", "attributes"};
  const Picks picks = pick_graph_columns(reading, names);
  const bool wants_keys = !whole && std::ranges::any_of(picks, [](size_t field) { return field >= 2; });
  parse_lines(reading, blocks, picks, [&](std::string_view line, LineRows& rows) {
    // `#tag ann {}` is an edge.
    const bool edge = line.ends_with('}') && !line.starts_with("# ") && reading.numeric_columns() < 2;
    if (line.starts_with('#') && !edge) return;
    const std::string_view attributes = split_edge(line, rows.texts);
    std::vector<std::string> values(wants_keys ? names.size() - 2 : 0);
    if (whole) rows.texts.push_back(attributes);
    if (wants_keys) {
      parse_attributes(attributes, [&](const std::string& key, std::string value) {
        const auto name = std::find(names.begin() + 2, names.end(), key);
        if (name != names.end()) values[static_cast<size_t>(name - names.begin()) - 2] = std::move(value);
      });
    }
    rows.texts.insert(rows.texts.end(), values.begin(), values.end());
    rows.add(rows.texts);
  });
}

}  // namespace gyre::io
