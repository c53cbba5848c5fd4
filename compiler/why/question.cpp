// The front end would check the whole program again for each question.
#include "compiler/why/question.h"

#include <fmt/core.h>

#include "compiler/syntax/diagnostics.h"
#include "compiler/syntax/statements.h"
#include "runtime/base/error.h"
#include "runtime/base/optional.h"
#include "runtime/base/text.h"
#include "runtime/base/value_text.h"

namespace gyre::why {
namespace {

/// Splits at the commas outside quotes and brackets. Nothing if those are not closed.
std::optional<std::vector<std::string_view>> split_arguments(std::string_view text) {
  std::vector<std::string_view> arguments;
  if (trim(text).empty()) return arguments;
  size_t start = 0;
  int depth = 0;
  bool is_quoted = false;
  for (size_t at = 0; at < text.size() && depth >= 0; ++at) {
    is_quoted ^= text[at] == '"';
    if (is_quoted) {
      at += text[at] == '\\' ? 1 : 0;
    } else if (text[at] == ',' && depth == 0) {
      arguments.push_back(trim(text.substr(start, at - start)));
      start = at + 1;
    } else {
      depth += static_cast<int>(text[at] == '(' || text[at] == '[');
      depth -= static_cast<int>(text[at] == ')' || text[at] == ']');
    }
  }
  if (is_quoted || depth != 0) return std::nullopt;
  arguments.push_back(trim(text.substr(start)));
  return arguments;
}

/// Replaces the escapes but those of `"` and `\`, which `parse_value` knows.
std::string with_control_characters(std::string_view text) {
  constexpr std::string_view kLetters = "abfnrtv";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v";
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\\' || at + 1 == text.size()) {
      plain += text[at];
    } else if (const size_t letter = kLetters.find(text[++at]); letter != std::string_view::npos) {
      plain += kMeanings[letter];
    } else {
      plain += text.substr(at - 1, 2);
    }
  }
  return plain;
}

Word parse_constant(std::string_view text, TypeId type, const TypeTable& types, ValuePool& pool) {
  if (is_optional(types[type]))
    return text == "nil" ? kNil : boxed(parse_constant(text, present_type(type, types), types, pool), pool);
  if (types[type].kind == Kind::Record && mentions(text, "_"))
    throw Error("a _ can stand for the whole column, but not for a part of it");
  if (type == kUnsignedType && text.ends_with('u')) text.remove_suffix(1);
  if (type != kSymbolType) return parse_value(with_control_characters(text), type, types, pool);
  if (text.size() < 2 || !text.starts_with('"') || !text.ends_with('"'))
    throw Error(fmt::format("a symbol is written in double quotes, as in {}", quoted_text(text)));
  TypeTable with_box = primitive_types();
  const TypeId box = with_box.add({Kind::Record, "symbol", false, {{"", {{"text", kSymbolType}}}}});
  return unboxed(parse_value("[" + with_control_characters(text) + "]", box, with_box, pool), pool);
}

}  // namespace

Question parse_question(std::string_view text, const logical::Program& program,
                        const std::vector<RelationId>& relations, ValuePool& pool) {
  text = trim(text);
  if (text.ends_with('.')) text = trim(text.substr(0, text.size() - 1));
  const size_t open = text.find('(');
  const auto arguments = open != std::string_view::npos && text.ends_with(')')
                             ? split_arguments(text.substr(open + 1, text.size() - open - 2))
                             : std::nullopt;
  if (!arguments)
    throw Error(
        fmt::format("error: a question is one row, as in path(1, 4), and not {}", quoted_excerpt(text)));
  const std::string_view name = trim(text.substr(0, open));
  const auto name_of = [&](RelationId own) -> std::string_view { return program.relations[own].schema.name; };
  const auto relation = std::ranges::find(relations, name, name_of);
  if (relation == relations.end()) {
    const std::vector<std::string_view> names = mapped(relations, name_of);
    const auto inner =
        std::ranges::find_if(names, [&](auto own) { return own.ends_with("." + std::string(name)); });
    throw Error(fmt::format(
        "error: unknown relation '{}'{}", name,
        inner != names.end() ? fmt::format("; did you mean '{}'?", *inner) : did_you_mean(name, names)));
  }
  const std::vector<Attribute>& columns = program.relations[*relation].schema.columns;
  if (arguments->size() != columns.size())
    throw Error(fmt::format("error: '{}' has {}, but the question has {}", name,
                            counted(columns.size(), "column"), counted(arguments->size(), "value")));
  Question question{*relation, Lookup::Pattern(columns.size())};
  for (size_t column = 0; column < columns.size(); ++column) {
    try {
      if ((*arguments)[column] != "_")
        question.values[column] =
            parse_constant((*arguments)[column], columns[column].type, program.types, pool);
    } catch (const Error& cause) {
      throw Error(fmt::format("error: column '{}' of '{}' takes a constant or _: {}", columns[column].name,
                              name, cause.what()));
    }
  }
  return question;
}

}  // namespace gyre::why
