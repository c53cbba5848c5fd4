#include "tests/io/files.h"

#include <cstdlib>
#include <fstream>
#include <mutex>
#include <sstream>

#include "runtime/base/optional.h"
#include "runtime/base/text.h"
#include "runtime/base/value_text.h"

namespace gyre::io {

std::string error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& fault) {
    return fault.what();
  }
  return "no error";
}

Files::Files() : types(primitive_types()) {
  std::string name = std::filesystem::temp_directory_path() / "gyre-io-XXXXXX";
  REQUIRE(mkdtemp(name.data()) != nullptr);
  folder = name;
  const TypeId list{4};
  const TypeId tree{5};
  types.add({Kind::Record, "List", false, {{"", {{"head", kSymbolType}, {"tail", list}}}}});
  types.add({Kind::Record,
             "Tree",
             true,
             {{"Leaf", {}}, {"Node", {{"left", tree}, {"size", kFloatType}, {"names", list}}}}});
  for (const TypeId present : {kNumberType, kUnsignedType, kFloatType, kSymbolType})
    types.add(optional_type(present, types));
}

Files::~Files() { std::filesystem::remove_all(folder); }

Schema Files::schema(std::string_view letters) {
  Schema schema{"edge"};
  for (const char letter : letters) {
    const auto type = static_cast<uint32_t>(std::string_view("nufsltNUFS").find(letter));
    schema.columns.push_back({std::string(1, "xyzw"[schema.columns.size()]), TypeId{type}});
  }
  return schema;
}

std::string Files::put(const std::string& name, std::string_view text) const {
  std::filesystem::remove(path(name));
  std::ofstream(path(name), std::ios::binary) << text;
  return path(name);
}

std::string Files::text_of(const std::string& name) const {
  std::ostringstream text;
  text << std::ifstream(path(name), std::ios::binary).rdbuf();
  return text.str();
}

std::set<std::string> Files::names() const {
  std::set<std::string> all;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) all.insert(entry.path().filename());
  return all;
}

Rows Files::read(std::string_view letters, const Source& source, const InputSplit& split) {
  const Schema relation = schema(letters);
  Rows rows;
  std::mutex mutex;
  const auto consume = [&](std::span<const Word> words, size_t count) {
    const std::scoped_lock lock(mutex);
    for (size_t index = 0; index < count; ++index) {
      Row row(letters.size());
      for (size_t column = 0; column < row.size(); ++column)
        append_value(row[column], words[(index * row.size()) + column], relation.columns[column].type, types,
                     pool);
      rows.insert(std::move(row));
    }
  };
  read_rows(source, relation, context, consume, split);
  return rows;
}

Rows Files::saved(std::string_view letters, std::string_view text, const SavedFileOptions& options) {
  return read(letters, saved_file(put("saved", text), options));
}

Rows Files::input(std::string_view letters, const IoOptions& options) {
  return read(letters, source_of({{}, options, {"p.dl:2:1"}}, schema(letters), folder));
}

Rows Files::facts(std::string_view letters, std::string_view text, const IoOptions& options) {
  put("edge.facts", text);
  return input(letters, options);
}

std::string Files::saved_error(std::string_view letters, std::string_view text,
                               const SavedFileOptions& options) {
  return error_of([&] { saved(letters, text, options); });
}

std::string Files::facts_error(std::string_view letters, std::string_view text, const IoOptions& options) {
  return error_of([&] { facts(letters, text, options); });
}

void Files::write(std::string_view letters, const Destination& destination, const Rows& rows) {
  const Schema relation = schema(letters);
  const std::vector<Row> list(rows.begin(), rows.end());
  const auto produce = [&](size_t batch, std::vector<Word>& words) -> size_t {
    words.clear();
    const size_t end = batch % 2 == 1 ? batch : std::min(batch + 2, list.size());
    for (size_t row = batch; row < end; ++row) {
      for (size_t column = 0; column < letters.size(); ++column)
        words.push_back(parse_value(list[row][column], relation.columns[column].type, types, pool));
    }
    return end - batch;
  };
  check_writable(destination);
  write_rows(destination, relation, context, {list.size(), produce});
}

void Files::output(std::string_view letters, const IoOptions& options, const Rows& rows) {
  write(letters, destination_of({.options = options}, schema(letters), folder), rows);
}

}  // namespace gyre::io

doctest::String doctest::StringMaker<gyre::io::Rows>::convert(const gyre::io::Rows& rows) {
  std::string text;
  for (const gyre::io::Row& row : rows) {
    for (const std::string& value : row) text += gyre::quoted_excerpt(value);
    text += ' ';
  }
  return text.substr(0, 2000).c_str();
}
