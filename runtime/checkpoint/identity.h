// Tells whether a checkpoint is of the job at hand.
#pragma once

#include "runtime/checkpoint/folder.h"
#include "runtime/encoding/base_rows.h"

namespace gyre::checkpoint {

/// A digest of the rows that all processes together have read, whatever their order and the files' form.
/// Nothing if there are none.
std::optional<std::string> digest_of_rows(const BaseRows& own, const RowType& type, const Cluster& cluster);

/// Each throws Error if the folder has a checkpoint that differs in this. Functors count as parameters.
void require_same_program(const Folder& folder, const Identity& identity);
void require_same_parameters(const Folder& folder, const Identity& identity);
void require_same_inputs(const Folder& folder, const Identity& identity);

}  // namespace gyre::checkpoint
