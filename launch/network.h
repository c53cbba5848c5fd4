#pragma once

#include <optional>

#include "launch/launcher.h"
#include "runtime/io/descriptor.h"
#include "runtime/system/process.h"

namespace gyre::launch {

/// How mpirun and a job's processes reach each other, and who else can. It sets the environment that mpirun
/// inherits, and must last as long as mpirun does.
class Network {
 public:
  /// `programs` is the folder of Open MPI's programs.
  Network(const Job& job, const std::string& programs);

  /// For mpirun.
  [[nodiscard]] const std::vector<std::string>& options() const { return options_; }

 private:
  void preload(const std::string& module);

  std::vector<io::Descriptor> modules_;
  std::optional<MemoryFile> login_script_;
  std::vector<std::string> options_;
};

}  // namespace gyre::launch
