#pragma once

#include "cli/command_line.h"
#include "compiler/report/profile_page.h"

namespace gyre::cli {

/// The text of `--profile`, in the format of its extension.
inline std::string profile_file(const CommandLine& line, const Schedule& schedule, const Profile& profile,
                                size_t peak_bytes, std::string_view stopped = {}) {
  return line.profile.ends_with(".html") ? profile_page(line.program, schedule, profile, peak_bytes, stopped)
                                         : profile_json(schedule, profile, peak_bytes, stopped);
}

}  // namespace gyre::cli
