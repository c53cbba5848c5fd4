#include "compiler/driver/compile.h"

#include <fmt/core.h>

#include <cctype>
#include <fstream>

#include "compiler/codegen/library.h"
#include "compiler/driver/compile_link.h"
#include "runtime/api/catalog.h"
#include "runtime/io/output_file.h"

namespace gyre {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHeaderMark = "/* Written by `gyre compile`. */";
constexpr std::string_view kInterface =
#include "gyre_interface.inc"
    ;

/// The NAME of libNAME.so or NAME.so.
std::string library_name(const fs::path& library) {
  std::string name = library.stem();
  if (name.starts_with("lib")) name.erase(0, 3);
  if (library.extension() != ".so" || name.empty())
    throw Error(fmt::format("error: -o expects a name such as libNAME.so, not '{}'", library.string()));
  return name;
}

/// Keeps the user's text from ending a comment or a name.
std::string only_word_characters(std::string text, std::string_view also = "") {
  const auto is_other = [&](char byte) {
    return std::isalnum(static_cast<unsigned char>(byte)) == 0 && also.find(byte) == std::string_view::npos;
  };
  std::ranges::replace_if(text, is_other, '_');
  return text;
}

std::string entry_name(const std::string& name) {
  const bool needs_prefix = std::isalpha(static_cast<unsigned char>(name.front())) == 0 || name == "gyre";
  return (needs_prefix ? "lib" : "") + only_word_characters(name) + "_program";
}

std::string header_text(const Schedule& schedule, const std::string& entry) {
  const api::Catalog catalog(schedule);
  std::string summary;
  const auto add_line = [&](const std::string& line) {
    summary += " *   " + only_word_characters(line, " .,:()<>?") + '\n';
  };
  const auto declaration = [](const gyre_attribute& own) {
    return fmt::format("{}: {}", own.name, own.type);
  };
  for (const api::Catalog::Relation& relation : catalog.relations()) {
    add_line(fmt::format("{} {}({})", api::directive_names(relation.description.roles, " "),
                         relation.description.name, joined(relation.columns, declaration)));
  }
  for (const gyre_attribute& parameter : catalog.parameters()) add_line(".param " + declaration(parameter));
  return fmt::format(R"({0}
{1}
#if GYRE_ABI_VERSION != {2}
#error "This header is for version {2} of Gyre's ABI, but that of another version was included first."
#endif

/* The compiled program:
{3} */
#ifdef __cplusplus
extern "C"
#endif
const gyre_program* {4}(void);
)",
                     kHeaderMark, kInterface, GYRE_ABI_VERSION, summary, entry);
}

/// The header's name is not one that the user gave, so it may be that of a file of theirs.
void refuse_foreign_header(const fs::path& header) {
  std::string first_line;
  if (!std::getline(std::ifstream(header), first_line) || first_line.starts_with(kHeaderMark)) return;
  throw Error(fmt::format("error: {} is not from `gyre compile`; move it, or give the library another name",
                          header.string()));
}

}  // namespace

std::string library_bytes(const Plan& plan, FunctorLibraries functors, const CompileOptions& target,
                          const Cancellation& cancellation, RelationColumns few_valued) {
  const fs::path path = target.library;
  for (std::string& folder : functors.folders) folder = fs::absolute(folder);
  const codegen::LibraryOptions code{entry_name(library_name(path)), std::move(functors), target.for_this_cpu,
                                     std::move(few_valued)};
  return link_library(codegen::library_objects(plan, code, cancellation), path.filename(), cancellation);
}

void compile_library(const std::string& program, RunOptions options, const CompileOptions& target,
                     const Cancellation& cancellation, const std::function<void(std::string_view)>& notify) {
  const fs::path library_path = target.library;
  const std::string name = library_name(library_path);
  const fs::path header_path = library_path.parent_path() / (name + ".h");
  refuse_foreign_header(header_path);
  io::OutputFile library(library_path, cancellation);
  io::OutputFile header(header_path, cancellation);

  ValuePool pool;
  logical::Program checked = check_with_options(program, options, pool, notify).program;
  want_outputs(checked, logical::Want::Rows);
  let_inputs_change(checked);
  const std::unique_ptr<Plan> plan = optimize(std::move(checked), pool, options.optimizer);
  library.write(library_bytes(*plan, options.libraries, target, cancellation));
  header.write(header_text(plan->schedule, entry_name(name)));
  library.commit();
  header.commit();
}

}  // namespace gyre
