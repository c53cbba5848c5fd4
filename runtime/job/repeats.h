// A relation is a set, so the rows of a table that agree in all its columns become one. That must not go
// unseen.
#pragma once

#include "runtime/job/files.h"

namespace gyre {

/// Takes all rows that `-i` or tables give a relation; `origin` names those in messages. If some repeat, it
/// throws Error where a sum would miss them, and otherwise tells the user how many, unless `was_noted`. The
/// processes of a cluster call it together, each with its share.
void check_repeats(const BaseRows& rows, const std::string& origin, const Schedule& schedule,
                   RelationId declared, const io::Context& context, const Cluster& cluster = {},
                   bool was_noted = false);

/// The same for the rows of all the relation's sources, if `files` gives those in place of its `.input`s.
void check_repeats(const BaseRows& rows, const FileOptions& files, const Schedule& schedule,
                   RelationId declared, const io::Context& context, const Cluster& cluster = {},
                   bool was_noted = false);

}  // namespace gyre
