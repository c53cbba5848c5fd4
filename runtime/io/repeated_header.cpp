#include "runtime/io/repeated_header.h"

#include <algorithm>

#include "runtime/io/padding.h"

namespace gyre::io {
namespace {

constexpr char lower(char byte) {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
}

}  // namespace

RepeatedHeader::RepeatedHeader(const Record& header) : names_(sorted_names(header)) {}

std::vector<RepeatedHeader::Name> RepeatedHeader::sorted_names(const Record& record) {
  std::vector<Name> names;
  for (const Field& field : record.fields) {
    if (field.is_blank()) continue;
    Name& name = names.emplace_back(Name{std::string(without_padding(field.raw)), field.quoted});
    std::ranges::transform(name.text, name.text.begin(), lower);
  }
  std::ranges::sort(names);
  return names;
}

bool RepeatedHeader::is(const Record& record) const {
  const auto first = std::ranges::find_if_not(record.fields, &Field::is_blank);
  return first != record.fields.end() && may_start(without_padding(first->raw)) &&
         sorted_names(record) == names_;
}

bool RepeatedHeader::may_start(std::string_view text) const {
  return std::ranges::any_of(names_, [&](const Name& name) {
    return std::ranges::equal(text.substr(0, name.text.size()), name.text, {}, lower);
  });
}

}  // namespace gyre::io
