#include "compiler/syntax/preprocessor.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <iomanip>
#include <set>
#include <sstream>
#include <system_error>

#include "compiler/syntax/files.h"
#include "compiler/syntax/lexer.h"
#include "runtime/base/error.h"
#include "runtime/system/process.h"

namespace gyre::syntax {
namespace {

namespace fs = std::filesystem;

/// The file's name as it can stand between the quotes of a line marker.
std::string marker_name(std::string name) {
  std::ranges::replace_if(name, [](char byte) { return byte == '"' || byte == '\\' || byte == '\n'; }, '_');
  return name;
}

/// Where the `#include "name"` in the file `from` leads.
std::string included_path(std::string_view name, const std::string& from, const SourceOptions& options) {
  std::vector<fs::path> folders{fs::path(from).parent_path()};
  folders.insert(folders.end(), options.include_folders.begin(), options.include_folders.end());
  for (const fs::path& folder : folders) {
    std::error_code unknown;
    if (fs::is_regular_file(folder / name, unknown)) return tidy_path(folder / name);
  }
  return std::string(name);
}

/// mcpp's markers spell each file as its `#include` did, so the includes are retraced here.
std::string with_usable_paths(const std::string& output, const std::string& file_name,
                              const SourceOptions& options) {
  struct OpenFile {
    std::string spelling;
    std::string path;
  };
  std::vector<OpenFile> open{{marker_name(file_name), file_name}};
  std::string text;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line); text += line + '\n') {
    const std::optional<LineMarker> marker = line_marker(line);
    if (!marker) continue;
    const auto known = std::find_if(open.rbegin(), open.rend(),
                                    [&](const OpenFile& file) { return file.spelling == marker->path; });
    const bool enters = known == open.rend() || (marker->line == 1 && known != open.rbegin());
    if (!enters) {
      open.erase(known.base(), open.end());
    } else if (marker->path != "<stdin>") {
      open.push_back({std::string(marker->path), included_path(marker->path, open.back().path, options)});
    }
    line = fmt::format("#line {} \"{}\"", marker->line, open.back().path);
  }
  return text;
}

/// Where a path in cpp's output or errors leads. It ran in the folder of the file.
std::string path_from_cpp(const std::string& spelling, const std::string& file_name) {
  if (spelling == marker_name(file_name) || spelling.starts_with('<')) return file_name;
  return tidy_path(fs::path(file_name).parent_path() / spelling);
}

/// cpp's markers are `# 12 "file" FLAGS`.
std::string with_line_markers(const std::string& output, const std::string& file_name) {
  std::string text;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line); text += line + '\n') {
    uint32_t number = 0;
    std::string path;
    if (line.starts_with("# ") && std::istringstream(line.substr(2)) >> number >> std::quoted(path))
      line = fmt::format("#line {} \"{}\"", number, path_from_cpp(path, file_name));
  }
  return text;
}

/// mcpp has fixed buffers, and passes on as text a directive that follows a byte-order mark.
bool is_beyond_mcpp(std::string_view output, std::string_view report) {
  for (size_t mark = 0; (mark = output.find(kByteOrderMark, mark)) != std::string_view::npos;) {
    mark = output.find_first_not_of(" \t", mark + kByteOrderMark.size());
    if (mark != std::string_view::npos && output[mark] == '#') return true;
  }
  return report.find("error: Too long") != std::string_view::npos ||
         report.find("error: Buffer overflow") != std::string_view::npos;
}

/// Without warnings, and without the C compiler's own macros and include folders. Only mcpp keeps columns.
std::vector<std::string> command(bool mcpp, const SourceOptions& options) {
  std::vector<std::string> words{"mcpp", "-e", "utf8", "-W0", "-k", "-N", "-I-"};
  if (!mcpp) words = {"cpp", "-w", "-undef", "-nostdinc", "-fno-show-column", "-fno-dollars-in-identifiers"};
  words.emplace_back("-DRAM_DOMAIN_SIZE=64");
  for (const std::string& folder : options.include_folders) {
    if (!folder.empty()) words.insert(words.end(), {"-I", fs::absolute(folder).string()});
  }
  for (const std::string& macro : options.macros) words.insert(words.end(), {"-D", macro});
  return words;
}

struct Outcome {
  bool succeeded = false;
  std::string output;
  std::string report;
};

/// Runs it in the file's folder, where `#include` looks first.
Outcome run_on(const SourceFile& file, std::vector<std::string> words) {
  const MemoryFile input(fmt::format("#line 1 \"{}\"\n{}\n", marker_name(file.name), file.text));
  const MemoryFile output;
  const MemoryFile report;
  Command command{.words = std::move(words),
                  .streams = {input.descriptor(), output.descriptor(), report.descriptor()}};
  const fs::path folder = fs::path(file.name).parent_path();
  if (std::error_code missing; fs::is_directory(folder, missing)) command.folder = folder;
  try {
    return {Process(command).wait() == 0, output.text(), report.text()};
  } catch (const std::system_error& fault) {
    throw Error(
        fmt::format("{0}: error: its directives or macros need the C preprocessor {1}, which cannot be run: "
                    "{2}; install the package {1}",
                    file.name, command.words.front(), fault.code().message()));
  }
}

/// Picks out the lines "PATH:LINE: error: MESSAGE". Indented ones quote the source.
std::vector<PreprocessorError> errors_in(const std::string& report, const std::string& file_name) {
  std::vector<PreprocessorError> errors;
  std::istringstream lines(report);
  for (std::string line; std::getline(lines, line);) {
    const size_t severity = std::min(line.find(": error: "), line.find(": fatal error: "));
    if (severity == std::string::npos || severity == 0 || line.starts_with(' ')) continue;
    const size_t colon = line.rfind(':', severity - 1);
    if (colon == std::string::npos) continue;
    constexpr std::string_view kLabel = "error: ";
    PreprocessorError error{line.substr(0, colon), 0,
                            line.substr(line.find(kLabel, severity) + kLabel.size())};
    if (error.path == "<stdin>") error.path = file_name;
    std::from_chars(&line[colon + 1], &line[severity], error.line);
    if (error.message.starts_with("Unknown #directive") || error.message.starts_with("Illegal #directive")) {
      error.message += "; comments start with '//'";
    }
    errors.push_back(std::move(error));
  }
  return errors;
}

bool has_line_starting_with_hash(std::string_view text) {
  for (size_t hash = text.find('#'); hash != std::string_view::npos; hash = text.find('#', hash + 1)) {
    const size_t before = text.substr(0, hash).find_last_not_of(" \t");
    if (before == std::string_view::npos || text[before] == '\n' || text[before] == '/') return true;
  }
  return false;
}

}  // namespace

bool needs_preprocessor(std::string_view text, const std::vector<std::string>& macros) {
  if (macros.empty() && !has_line_starting_with_hash(text)) return false;
  std::set<std::string_view> names;
  for (const std::string_view macro : macros) names.insert(macro.substr(0, macro.find_first_of("=(")));
  Lexer lexer(text, {});
  Token before;
  for (Token token = lexer.next(); !token.is(TokenKind::End); before = std::exchange(token, lexer.next())) {
    if (token.is(TokenKind::Hash) ? !before.shares_line(token) : names.contains(token.text)) return true;
  }
  return false;
}

Preprocessed preprocess(const SourceFile& file, const SourceOptions& options) {
  if (options.cache != nullptr) {
    const auto known = options.cache->find(file.name);
    if (known != options.cache->end() && known->second.input == file.text) return {known->second.output, {}};
  }
  bool mcpp = true;
  Outcome outcome = run_on(file, command(mcpp, options));
  if (is_beyond_mcpp(outcome.output, outcome.report)) {
    mcpp = false;
    outcome = run_on(file, command(mcpp, options));
  }
  if (outcome.succeeded) {
    std::string output = mcpp ? with_usable_paths(outcome.output, file.name, options)
                              : with_line_markers(outcome.output, file.name);
    if (options.cache != nullptr) (*options.cache)[file.name] = {file.text, output};
    return {std::move(output), {}};
  }
  Preprocessed failed{"", errors_in(outcome.report, file.name)};
  if (failed.errors.empty()) {
    throw Error(fmt::format("{}: error: the preprocessor failed\n{}", file.name, outcome.report));
  }
  for (PreprocessorError& error : failed.errors) {
    if (!mcpp) error.path = path_from_cpp(error.path, file.name);
  }
  return failed;
}

std::optional<LineMarker> line_marker(std::string_view line) {
  constexpr std::string_view kStart = "#line ";
  if (!line.starts_with(kStart)) return std::nullopt;
  const size_t open = line.find('"');
  const size_t close = line.rfind('"');
  if (open == close) return std::nullopt;
  LineMarker marker{0, line.substr(open + 1, close - open - 1)};
  std::from_chars(&line[kStart.size()], &line[open], marker.line);
  return marker;
}

}  // namespace gyre::syntax
