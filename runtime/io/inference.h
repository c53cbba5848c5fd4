// Works out a declaration for a file that has none.
#pragma once

#include "runtime/io/input.h"

namespace gyre::io {

struct Inference {
  std::string declaration;
  std::optional<bool> header;  ///< What it assumes of a delimited text.
};

/// Each column gets the narrowest type that holds all its values unchanged. Throws Error.
Inference infer_declaration(const std::string& relation, Source source, const Cancellation& cancellation);

}  // namespace gyre::io
