#pragma once

#include "compiler/why/solver.h"

namespace gyre::why {

/// `path(1, 4)`. A `_` stands for any value.
struct Question {
  RelationId relation;
  Lookup::Pattern values;
};

/// Throws Error unless the text is one atom of one of `relations`, with constants of its columns' types.
Question parse_question(std::string_view text, const logical::Program& program,
                        const std::vector<RelationId>& relations, ValuePool& pool);

}  // namespace gyre::why
