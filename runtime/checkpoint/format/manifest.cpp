#include "runtime/checkpoint/format/manifest.h"

#include <array>
#include <charconv>
#include <nlohmann/json.hpp>

#include "runtime/checkpoint/format/checksum.h"
#include "runtime/checkpoint/format/damaged.h"

namespace gyre::checkpoint {
namespace {

using nlohmann::json;

constexpr std::string_view kSignature = "gyre checkpoint ";
constexpr uint32_t kFormat = 1;
constexpr std::array<const char*, 3> kPositionNames{"supersteps", "microsteps", "units"};

std::string first_line(std::string_view body) {
  return fmt::format("{}{} {}\n", kSignature, kFormat, digest(body));
}

/// The library would also convert a fraction or a negative number. The bound leaves room to count on.
uint64_t count_of(const json& number) {
  if (!number.is_number_unsigned() || number.get<uint64_t>() >= kSignBit)
    throw Damaged("a count is out of range");
  return number.get<uint64_t>();
}

json json_of(const Parts& parts) {
  json list = json::array();
  for (const Part& part : parts)
    list.push_back({{"file", part.file}, {"bytes", part.bytes}, {"checksum", part.checksum}});
  return list;
}

Parts parts_of(const json& list) {
  Parts parts;
  for (const json& part : list.get_ref<const json::array_t&>()) {
    parts.push_back({part.at("file").get<std::string>(), count_of(part.at("bytes")),
                     part.at("checksum").get<std::string>()});
    if (!is_part_name(parts.back().file)) throw Damaged("it names a file that is not a checkpoint's");
  }
  return parts;
}

json json_of(const SavedRelation& saved) {
  json entry{{"types", saved.types}, {"definition", saved.definition}, {"rows", json_of(saved.rows)}};
  if (!saved.position) return entry;
  entry[kPositionNames[static_cast<size_t>(saved.position->kind)]] = saved.position->done;
  entry["working_set"] = json_of(saved.working_set);
  return entry;
}

SavedRelation relation_of(const json& entry) {
  SavedRelation saved;
  entry.at("types").get_to(saved.types);
  entry.at("definition").get_to(saved.definition);
  saved.rows = parts_of(entry.at("rows"));
  for (size_t kind = 0; kind < kPositionNames.size(); ++kind) {
    if (entry.contains(kPositionNames[kind]))
      saved.position = {static_cast<Position::Kind>(kind), count_of(entry.at(kPositionNames[kind]))};
  }
  if (saved.position) saved.working_set = parts_of(entry.at("working_set"));
  return saved;
}

Manifest manifest_of(const json& root) {
  Manifest manifest;
  root.at("program").get_to(manifest.identity.program);
  root.at("parameters").get_to(manifest.identity.parameters);
  manifest.identity.functors = root.value("functors", Identity::Named());
  root.at("inputs").get_to(manifest.identity.inputs);
  manifest.next_autoinc = count_of(root.at("next_autoinc"));
  for (const auto& [name, entry] : root.at("relations").get_ref<const json::object_t&>())
    manifest.relations.emplace(name, relation_of(entry));
  return manifest;
}

}  // namespace

std::string manifest_text(const Manifest& manifest) {
  json relations = json::object();
  for (const auto& [name, saved] : manifest.relations) relations[name] = json_of(saved);
  const json root{{"program", manifest.identity.program},   {"parameters", manifest.identity.parameters},
                  {"functors", manifest.identity.functors}, {"inputs", manifest.identity.inputs},
                  {"next_autoinc", manifest.next_autoinc},  {"relations", std::move(relations)}};
  const std::string body = root.dump(1, ' ', false, json::error_handler_t::replace) + '\n';
  return first_line(body) + body;
}

Manifest parse_manifest(std::string_view text, const std::filesystem::path& file) {
  if (!text.starts_with(kSignature)) report_damage(file, "the file does not begin as a manifest does");
  uint32_t format = 0;
  std::from_chars(text.data() + kSignature.size(), text.data() + text.size(), format);
  if (format > kFormat) {
    throw Error(fmt::format(
        "{}: error: the checkpoint has format {}, and this Gyre reads up to {}; resume with a later Gyre",
        file.string(), format, kFormat));
  }
  const size_t start = text.find('\n') + 1;
  const std::string_view body = text.substr(start);
  if (text.substr(0, start) != first_line(body)) report_damage(file, "the file's checksum does not match");
  try {
    return manifest_of(json::parse(body));
  } catch (const json::exception&) {
    report_damage(file, "the manifest is malformed");
  } catch (const Damaged& damage) {
    report_damage(file, damage.what());
  }
}

}  // namespace gyre::checkpoint
