#pragma once

#include <iosfwd>
#include <variant>

#include "compiler/driver/compile.h"
#include "compiler/report/explain.h"
#include "compiler/why/format.h"
#include "launch/exit_status.h"

namespace gyre::cli {

using launch::ExitStatus;
using enum launch::ExitStatus;

struct FarmOptions {
  std::string each;
  uint32_t processes = 1;
  std::string job_folder;
  std::string listen;
  std::optional<int> hand_over;  ///< A socket to a caller that takes the batches' rows.
};

struct CommandLine {
  enum class Command : uint8_t { Run, Check, Compile, Explain, Why, Repl, Live, Farm, Worker };

  Command command = Command::Run;
  std::string program;
  RunOptions options;
  CompileOptions compile;
  FarmOptions farm;
  int threads = 0;         ///< 0 is all that this process may use.
  uint32_t processes = 0;  ///< 0 if not given.
  std::string hosts;       ///< The hosts file, or empty.
  bool trusts_network = false;
  bool opens_ports = false;
  bool limits_memory = false;  ///< The memory limit is the user's, and not the machine's.
  bool names_outputs = false;  ///< With -D or --output.
  std::string profile;
  std::optional<double> timeout;  ///< Seconds.
  bool verbose = false;
  ExplainFormat format = ExplainFormat::Text;
  std::string question;
  why::Format why_format = why::Format::Text;
};

/// After printing help, the version or a usage error, gives the status to exit with.
std::variant<CommandLine, ExitStatus> parse_command_line(std::vector<std::string> arguments,
                                                         std::ostream& out, std::ostream& errors);

}  // namespace gyre::cli
