#include "runtime/cluster/values.h"

#include <array>

namespace gyre {

void put_values(std::string& bytes, std::span<const Word> values, TypeId type, const TypeTable& types,
                ValuePool& pool, SentRecords* sent) {
  if (is_numeric(types[type].kind)) return put(bytes, values);
  std::string rows;
  encode_rows(values, {std::array{Attribute{{}, type}}, types, pool}, rows, sent);
  put<uint64_t>(bytes, values.size());
  put(bytes, rows);
}

std::vector<Word> take_values(std::string_view& rest, TypeId type, const TypeTable& types, ValuePool& pool,
                              SentRecords* sent) {
  if (is_numeric(types[type].kind)) return take<std::vector<Word>>(rest);
  const auto count = take<uint64_t>(rest);
  std::vector<Word> values;
  decode_rows(take<std::string>(rest), count, {std::array{Attribute{{}, type}}, types, pool}, values, sent);
  return values;
}

}  // namespace gyre
