#include "runtime/io/repeated_header.h"

#include <algorithm>

#include "runtime/io/padding.h"

namespace gyre::io {
namespace {

std::string_view text_of(const Field& field) { return field.quoted ? field.raw : without_padding(field.raw); }

bool is_empty(const Field& field) { return text_of(field).empty(); }

}  // namespace

RepeatedHeader::RepeatedHeader(const Record& header)
    : keeps_order_(std::ranges::any_of(header.fields, &Field::is_number)), names_(names_of(header)) {}

std::vector<RepeatedHeader::Name> RepeatedHeader::names_of(const Record& record) const {
  std::vector<Name> names;
  for (const Field& field : record.fields) {
    if (is_empty(field)) continue;
    Name& name = names.emplace_back(Name{std::string(text_of(field)), field.quoted});
    std::ranges::transform(name.text, name.text.begin(), ascii_lower);
  }
  if (!keeps_order_) std::ranges::sort(names);
  return names;
}

bool RepeatedHeader::is(const Record& record) const {
  const auto first = std::ranges::find_if_not(record.fields, is_empty);
  if (first == record.fields.end() || !may_start(text_of(*first))) return false;
  const std::vector<Name> names = names_of(record);
  const bool is_quoted_alike = names.size() > 1 && std::ranges::all_of(names, [&](const Name& name) {
                                 return name.quoted == first->quoted;
                               });
  return names == names_ ||
         (is_quoted_alike && std::ranges::equal(names, names_, {}, &Name::text, &Name::text));
}

bool RepeatedHeader::may_start(std::string_view text) const {
  return std::ranges::any_of(names_, [&](const Name& name) {
    return std::ranges::equal(text.substr(0, name.text.size()), name.text, {}, ascii_lower);
  });
}

}  // namespace gyre::io
