#pragma once

#include "compiler/report/profile.h"

namespace gyre {

/// What `profile_json` says, as one HTML page that has no scripts and refers to no other file.
std::string profile_page(std::string_view program, const Schedule& schedule, const Profile& profile,
                         size_t peak_bytes, std::string_view stopped = {});

}  // namespace gyre
