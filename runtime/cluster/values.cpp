#include "runtime/cluster/values.h"

#include <array>

#include "runtime/base/row_bytes.h"

namespace gyre {

void put_values(std::string& bytes, std::span<const Word> values, TypeId type, const TypeTable& types,
                ValuePool& pool) {
  if (is_numeric(types[type].kind)) return put_all(bytes, values);
  std::string rows;
  encode_rows(values, {std::array{Attribute{{}, type}}, types, pool}, rows);
  put<uint64_t>(bytes, values.size());
  put_all(bytes, rows);
}

std::vector<Word> take_values(ByteReader& reader, TypeId type, const TypeTable& types, ValuePool& pool) {
  if (is_numeric(types[type].kind)) return reader.take_all<Word>();
  const auto count = reader.take<uint64_t>();
  std::vector<Word> values;
  decode_rows(reader.take_bytes(reader.take<uint64_t>()), count,
              {std::array{Attribute{{}, type}}, types, pool}, values);
  return values;
}

}  // namespace gyre
