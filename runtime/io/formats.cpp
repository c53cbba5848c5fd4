#include "runtime/io/formats.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "runtime/base/text.h"
#include "runtime/io/arrow/files.h"
#include "runtime/io/arrow/parts.h"
#include "runtime/io/options.h"

namespace gyre::io {
namespace {

struct FileFormat {
  std::string_view name;                       ///< Empty if the format is only known in order to refuse it.
  void (*read)(const Reading&, BlockReader&);  ///< Null if it opens its file itself.
  std::vector<std::string_view> extensions;
  std::string_view banner;  ///< A regular expression for the start of the text.
  std::string_view refusal;
};

FileFormat refused(std::vector<std::string_view> extensions, std::string_view banner,
                   std::string_view refusal) {
  return {"", nullptr, std::move(extensions), banner, refusal};
}

/// `\0` stands for runs of blanks.
template <char kSeparator>
void read_separated(const Reading& reading, BlockReader& blocks) {
  read_table(reading, blocks, kSeparator == '\0' ? std::string(Dialect::kBlanks) : std::string{kSeparator});
}

/// The first one is the default. Of two banners that match, the first counts.
const std::vector<FileFormat>& formats() {
  static const std::vector<FileFormat> kFormats{
      {"table",
       [](const Reading& reading, BlockReader& blocks) { read_table(reading, blocks, std::nullopt); }},
      {"csv", read_separated<','>},
      {"tsv", read_separated<'\t'>},
      {"semicolons", read_separated<';'>},
      {"bars", read_separated<'|'>},
      {"blanks", read_separated<'\0'>},
      {"lines", read_separated<'\n'>},
      {Source::kFacts, read_facts},
      {"json", read_json, {".json"}},
      {"jsonl", read_json_lines, {".jsonl", ".ndjson"}},
      {"sqlite", nullptr, {".sqlite", ".sqlite3", ".db"}},
      {"parquet", nullptr, {".parquet", ".pq"}},
      {"arrow", nullptr, {".arrow", ".arrows", ".feather", ".ipc"}},
      {"mtx",
       read_matrix_market,
       {".mtx"},
       R"((?i)(\s|([%#]|//).*\n)*%%?(MatrixMarket| +MatrixMarket +matrix))"},
      {"konect", read_konect, {}, R"(\s*%[ \t]*(sym|asym|bip)([ \t]+[\w-]+)?\s*\n)"},
      {"dimacs",
       read_dimacs,
       {".dimacs", ".gr", ".col", ".clq"},
       R"((\s|c(\s.*)?\n)*p +[a-z]+[ \t]+(\d+[ \t]+|sp co +)\d+\s*\n)"},
      {"metis", read_metis, {".graph", ".metis"}},
      {"sif", read_sif, {".sif"}},
      {"networkx", read_networkx, {}, R"((\s|#.*\n)*([^\s,;"]+[ \t,;]){2}\{('.*)?\}\s*\n)"},
      {"graphml", read_graphml, {".graphml"}, R"((?s)\s*(<[?!].*)?<(\w+:)?graphml[\s>])"},
      {"ntriples", read_ntriples, {".nt"}, R"((\s|#.*\n)*(<\S+>|_:\S+) <\S+> .* \.\s*\n)"},
      {"turtle", read_turtle, {".ttl"}, R"((\s|#.*\n)*(?i)@?(prefix +\S*:|base) *<\S*>)"},
      refused({".paj"}, R"((?i)(\s|%.*\n)*\*(vertices +\d|network ))",
              "Pajek: save it as GraphML, as with NetworkX's `write_graphml(read_pajek(IN), OUT)`"),
      refused({".gml"}, R"((\s|(#|Creator\s|Version\s).*\n)*graph\s*\[)",
              "GML: save it as GraphML, as with NetworkX's `write_graphml(read_gml(IN), OUT)`"),
      refused({".gexf"}, R"((?s)\s*(<[?!].*)?<gexf[\s>])",
              "GEXF: export it from Gephi as GraphML, or use NetworkX's `write_graphml(read_gexf(IN), OUT)`"),
      refused({}, R"(<\?xml )", "XML, but not GraphML: save a graph as GraphML, and RDF as Turtle"),
      refused({}, R"((?s).{257}ustar( +)?\x00)", "a tar archive: unpack it with `tar xf`"),
  };
  return kFormats;
}

const FileFormat& format_named(const std::string& name) {
  const auto found = std::ranges::find(formats(), name, &FileFormat::name);
  if (found != formats().end()) return *found;
  throw BadData(
      fmt::format("the format {} is none of {}", quoted_excerpt(name), fmt::join(format_names(), ", ")));
}

const FileFormat& format_by_extension(const std::string& path) {
  const std::string extension = file_type(path).extension;
  for (const FileFormat& format : formats()) {
    if (std::ranges::count(format.extensions, extension) > 0) return format;
  }
  return formats().front();
}

/// As far as can be told without reading its text. The reader of Parquet reads Arrow too.
const FileFormat& expected_format(const Source& source) {
  if (!source.format.empty()) return format_named(source.format);
  return is_arrow_input(source.path) ? format_named("parquet") : format_by_extension(source.path);
}

/// A banner counts for more than an extension, except that Turtle may begin as N-Triples does, and GraphML as
/// any XML.
const FileFormat& detect_format(const std::string& path, std::string_view start) {
  const FileFormat& by_extension = format_by_extension(path);
  if (by_extension.read == read_turtle || by_extension.read == read_graphml) return by_extension;
  for (const FileFormat& format : formats()) {
    if (!format.banner.empty() &&
        RE2(format.banner, RE2::Latin1).Match(start, 0, start.size(), RE2::ANCHOR_START, nullptr, 0))
      return format;
  }
  return by_extension;
}

}  // namespace

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const FileFormat& format : formats()) {
    if (!format.name.empty()) names.emplace_back(format.name);
  }
  return names;
}

std::string format_of(const Source& source, const Cancellation& cancellation) {
  const FileFormat& expected = expected_format(source);
  if (!source.format.empty() || expected.read == nullptr) return std::string(expected.name);
  BlockReader blocks(open_text(source.path, source.encoding, cancellation), true, cancellation);
  return std::string(detect_format(source.path, blocks.start()).name);
}

void read_in_format(const Reading& reading) {
  const Source& source = reading.source;
  const FileFormat& expected = expected_format(source);
  if (expected.name == "sqlite") return read_sqlite(reading);
  if (expected.name == "parquet" || expected.name == "arrow") return read_arrow_files(reading);
  const Cancellation& cancellation = reading.context.cancellation;
  BlockReader blocks(open_text(source.path, source.encoding, cancellation), expected.name != Source::kFacts,
                     cancellation);
  if (!source.format.empty()) return expected.read(reading, blocks);
  const FileFormat& format = detect_format(source.path, blocks.start());
  if (!format.refusal.empty())
    throw BadData(fmt::format("the file is {}; if it is a plain table after all, use `--format table`",
                              format.refusal));
  try {
    format.read(reading, blocks);
  } catch (const BadData& fault) {
    if (&format == &formats().front()) throw;
    throw BadData(fmt::format("{} (read as `--format {}`)", fault.what(), format.name), fault.line());
  }
}

}  // namespace gyre::io
