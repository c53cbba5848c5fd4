#pragma once

#include <fmt/core.h>

#include <filesystem>

#include "runtime/base/error.h"

namespace gyre::checkpoint {

[[noreturn]] inline void report_damage(const std::filesystem::path& file, std::string_view cause) {
  throw Error(fmt::format("{}: error: the checkpoint is damaged: {}; remove {} to start again", file.string(),
                          cause, file.parent_path().string()));
}

}  // namespace gyre::checkpoint
