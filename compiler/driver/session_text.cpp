#include "compiler/driver/session_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "compiler/lower/front_end.h"
#include "compiler/syntax/statements.h"
#include "runtime/base/lists.h"
#include "runtime/base/text.h"

namespace gyre {
namespace {

constexpr std::string_view kInferred = "<inferred>";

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

bool SessionText::load(const std::string& path, bool temporary) {
  SourceFile source = read_source_file(path);
  remove_hidden();
  const size_t replaced = std::erase_if(files_, [&](const File& file) {
    std::error_code gone;
    const bool same = std::filesystem::equivalent(file.source.name, path, gone);
    return same || (temporary && file.temporary);
  });
  files_.push_back({std::move(source), temporary});
  return replaced > 0;
}

std::string SessionText::load_text(std::string text) {
  remove_hidden();
  files_.push_back({{fmt::format("<text {}>", files_.size() + 1), std::move(text)}, false, false});
  return files_.back().source.name;
}

void SessionText::reload() {
  hidden_.clear();
  for (File& file : files_) {
    if (file.is_on_disk) file.source = read_source_file(file.source.name);
  }
}

void SessionText::add(std::string statement, bool is_row) {
  statements_.push_back({std::move(statement), is_row});
}

bool SessionText::remove(std::string_view statement) {
  const bool was_typed = std::erase_if(statements_, [&](const Statement& typed) {
                           return same_tokens(statement, typed.text);
                         }) > 0;
  return remove_from_files(statement) || was_typed;
}

bool SessionText::remove_row(std::string_view fact) {
  return std::erase_if(statements_, [&](const Statement& typed) {
           return typed.is_row && same_tokens(fact, typed.text);
         }) > 0;
}

void SessionText::remove_hidden() {
  std::erase_if(hidden_, [&](const std::string& fact) { return remove_from_files(fact); });
}

bool SessionText::drop_redeclared(std::string_view message) {
  return std::erase_if(inferred, [&](const auto& entry) {
           return message.find(fmt::format("'{}' is already declared at {}", entry.first, kInferred)) !=
                  std::string_view::npos;
         }) > 0;
}

bool SessionText::remove_from_files(std::string_view statement) {
  bool found = false;
  for (File& file : files_) {
    const SplitText split = statements_of_file(file.source.text);
    for (size_t position = 0; position < split.statements.size(); ++position) {
      if (!same_tokens(statement, split.statements[position])) continue;
      blank_out(file.source.text, split.offsets[position], split.statements[position].size());
      found = true;
    }
  }
  return found;
}

std::vector<SourceFile> SessionText::sources(bool with_rows) const {
  std::vector<SourceFile> all;
  all.reserve(files_.size() + 2);
  if (!inferred.empty())
    all.push_back({std::string(kInferred),
                   joined(inferred, [](const auto& entry) { return entry.second.declaration; }, "\n")});
  for (const File& file : files_) all.push_back(file.source);
  std::string& typed = all.emplace_back(SourceFile{"<session>", ""}).text;
  for (const Statement& statement : statements_) {
    if (with_rows || !statement.is_row) typed += statement.text;
    typed += '\n';
  }
  return all;
}

std::string SessionText::whole() const {
  SessionText saved = *this;
  saved.remove_hidden();
  std::string text;
  for (const std::string& fact : saved.hidden_)
    text += "// Retracted, if its input has it: " + quoted_text(fact) + '\n';
  for (const SourceFile& source : saved.sources(true))
    text += source.text + (source.text.empty() || source.text.ends_with('\n') ? "" : "\n");
  return text;
}

std::vector<std::string> SessionText::statements() const {
  std::vector<std::string> all;
  for (const File& file : files_)
    std::ranges::move(statements_of_file(file.source.text).statements, std::back_inserter(all));
  std::ranges::transform(statements_, std::back_inserter(all), &Statement::text);
  return all;
}

std::vector<std::string> SessionText::rules() const {
  std::vector<std::string> all = statements();
  std::erase_if(all, std::not_fn(has_rule));
  return all;
}

}  // namespace gyre
