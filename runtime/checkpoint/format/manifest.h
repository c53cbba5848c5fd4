// The one file that says what a checkpoint is of, and what it holds. See docs/internals/checkpoints.md.
#pragma once

#include <map>

#include "runtime/base/position.h"
#include "runtime/checkpoint/format/part.h"

namespace gyre::checkpoint {

/// What decides a job's answer.
struct Identity {
  using Named = std::map<std::string, std::string>;

  std::string program;  ///< A digest.
  Named parameters;     ///< Their values, as literals.
  Named functors;       ///< A digest of each one's library.
  Named inputs;         ///< A digest of the rows, for each relation that got any from a file.
};

struct SavedRelation {
  std::vector<std::string> types;
  std::string definition;            ///< Empty if the user's program alone says what the rows mean.
  std::optional<Position> position;  ///< Absent if the relation is finished.
  Parts rows;
  Parts working_set;
};

struct Manifest {
  Identity identity;
  uint64_t next_autoinc = 0;
  std::map<std::string, SavedRelation> relations;
};

std::string manifest_text(const Manifest& manifest);

/// Throws Error, which names `file`, if the text is damaged or of a later format.
Manifest parse_manifest(std::string_view text, const std::filesystem::path& file);

}  // namespace gyre::checkpoint
