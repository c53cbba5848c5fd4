#include "cli/reading/reading_options.h"

#include <CLI/CLI.hpp>

#include "runtime/base/source.h"

namespace gyre::cli {
namespace {

constexpr std::string_view kAllInputs = "*";

}  // namespace

std::pair<std::string, std::string> split_setting(const std::string& text, const std::string& option,
                                                  const std::string& form) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw CLI::ValidationError(option, "expected " + form + ", not '" + text + "'");
  return {text.substr(0, equals), text.substr(equals + 1)};
}

void ReadingOptions::add_to(CLI::App& app) {
  app.add_option("--format", formats_, "The format of the -i files; --format RELATION=NAME for one of them")
      ->type_name("NAME:{" + CLI::detail::join(io::format_names(), ",") + "}")
      ->allow_extra_args(false);
  app.add_flag("--header{*}", headers_, "The -i files have a header row; --header=RELATION for one of them");
  app.add_flag("--no-header{*}", no_headers_, "They have none; --no-header=RELATION for one of them");
  app.add_option("--columns", columns_, "Pick columns of an -i file by name or number")
      ->type_name("RELATION=a,b")
      ->allow_extra_args(false);
  app.add_option("--encoding", encoding_, "The encoding of the -i files (default: UTF-8)")->type_name("NAME");
  app.add_option("--spaces", spaces_, "What happens to spaces around unquoted symbols in the -i files")
      ->check(CLI::IsMember({"keep", "trim"}));
  app.add_option("--repeated-header", repeated_header_,
                 "What happens to lines that are like the header of their -i file")
      ->check(CLI::IsMember({"keep", "skip"}));
  app.add_option("--comments", comments_, "What happens to lines of the -i files that begin with #, % or //")
      ->check(CLI::IsMember({"keep", "skip"}));
}

std::string ReadingOptions::take_format(const std::vector<std::string>& values) {
  std::string last;
  std::erase_if(formats_, [&](const std::string& format) {
    const bool taken = std::ranges::count(values, format) > 0;
    if (taken) last = format;
    return taken;
  });
  return last;
}

std::multimap<std::string, io::Source> ReadingOptions::sources(const Paths& paths) const {
  io::SavedFileOptions common{.encoding = encoding_};
  if (!spaces_.empty()) common.trim = spaces_ == "trim";
  if (!repeated_header_.empty()) common.skips_header_again = repeated_header_ == "skip";
  if (!comments_.empty()) common.skips_comments = comments_ == "skip";
  for (const std::string& choice : formats_) {
    const std::string name = choice.substr(choice.find('=') + 1);
    const std::string fault = CLI::IsMember(io::format_names())(name);
    if (!fault.empty() || paths.empty())
      throw CLI::ValidationError("--format", fault.empty() ? "no file is read with -i" : fault);
    if (name == choice) common.format = name;
  }
  std::map<std::string, io::SavedFileOptions> by_relation;
  for (const auto& input : paths) by_relation[input.first] = common;
  const auto options_of = [&](const std::string& relation,
                              const std::string& option) -> io::SavedFileOptions& {
    if (!by_relation.contains(relation))
      throw CLI::ValidationError(option, "'" + relation + "' is not read with -i");
    return by_relation[relation];
  };
  for (const bool for_all : {true, false}) {
    for (const bool header : {true, false}) {
      for (const std::string& relation : header ? headers_ : no_headers_) {
        if ((relation == kAllInputs) != for_all) continue;
        if (!for_all) options_of(relation, header ? "--header" : "--no-header").header = header;
        for (auto& entry : by_relation) entry.second.header = for_all ? header : entry.second.header;
      }
    }
  }
  for (const std::string& choice : formats_) {
    if (const size_t equals = choice.find('='); equals != std::string::npos)
      options_of(choice.substr(0, equals), "--format").format = choice.substr(equals + 1);
  }
  for (const std::string& choice : columns_) {
    const auto [relation, names] = split_setting(choice, "--columns", "RELATION=a,b");
    options_of(relation, "--columns").columns = CLI::detail::split(names, ',');
  }
  std::multimap<std::string, io::Source> sources;
  for (const auto& [relation, path] : paths)
    sources.emplace(relation, io::saved_file(path, by_relation[relation]));
  return sources;
}

io::Source source_with(const std::string& options, const std::string& relation, const std::string& path) {
  CLI::App app;
  app.set_help_flag();
  ReadingOptions reading;
  reading.add_to(app);
  try {
    app.parse(options);
    return reading.sources({{relation, path}}).begin()->second;
  } catch (const CLI::ParseError& error) {
    throw Error(std::string("error: ") + error.what());
  }
}

}  // namespace gyre::cli
