#include "compiler/driver/session_text.h"

#include <algorithm>
#include <filesystem>

#include "compiler/lower/front_end.h"
#include "compiler/syntax/statements.h"
#include "runtime/base/text.h"

namespace gyre {
namespace {

bool has_rule(std::string_view statement) { return statement.find(":-") != std::string_view::npos; }

/// What follows keeps its line.
void blank_out(std::string& text, size_t offset, size_t length) {
  for (size_t at = offset; at < offset + length; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
}

/// Leaves the preprocessor's lines out.
SplitText statements_of_file(std::string text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) blank_out(text, 0, kByteOrderMark.size());
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    if (trim_front(std::string_view(text).substr(start, end - start)).starts_with('#'))
      blank_out(text, start, end - start);
  }
  return split_statements(text);
}

}  // namespace

bool SessionText::is_fact(std::string_view statement) {
  return !statement.starts_with('.') && !has_rule(statement);
}

void SessionText::load(const std::string& path, bool temporary) {
  SourceFile source = read_source_file(path);
  std::erase_if(files_, [&](const File& file) {
    std::error_code gone;
    const bool same = std::filesystem::equivalent(file.source.name, path, gone);
    return same || (temporary && file.temporary);
  });
  files_.push_back({std::move(source), temporary});
}

void SessionText::reload() {
  for (File& file : files_) file.source = read_source_file(file.source.name);
}

bool SessionText::remove(std::string_view statement) {
  const auto matches = [&](const std::string& other) { return same_tokens(statement, other); };
  bool found = std::erase_if(statements_, matches) > 0;
  for (File& file : files_) {
    const SplitText split = statements_of_file(file.source.text);
    for (size_t position = 0; position < split.statements.size(); ++position) {
      if (!matches(split.statements[position])) continue;
      blank_out(file.source.text, split.offsets[position], split.statements[position].size());
      found = true;
    }
  }
  return found;
}

std::vector<SourceFile> SessionText::sources(bool with_typed_facts) const {
  std::vector<SourceFile> all;
  all.reserve(files_.size() + 1);
  for (const File& file : files_) all.push_back(file.source);
  std::string& typed = all.emplace_back(SourceFile{"<session>", ""}).text;
  for (const std::string& statement : statements_) {
    if (with_typed_facts || !is_fact(statement)) typed += statement;
    typed += '\n';
  }
  return all;
}

std::string SessionText::whole() const {
  std::string text;
  for (const SourceFile& source : sources(true))
    text += source.text + (source.text.empty() || source.text.ends_with('\n') ? "" : "\n");
  return text;
}

std::vector<std::string> SessionText::rules() const {
  std::vector<std::string> all;
  for (const File& file : files_)
    std::ranges::copy_if(statements_of_file(file.source.text).statements, std::back_inserter(all), has_rule);
  std::ranges::copy_if(statements_, std::back_inserter(all), has_rule);
  return all;
}

}  // namespace gyre
