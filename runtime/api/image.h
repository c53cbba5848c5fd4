// All that a compiled library holds besides its code, and its form as bytes.
#pragma once

#include "runtime/base/error.h"
#include "runtime/functions/functions.h"
#include "runtime/schedule/pipeline.h"

namespace gyre::api {

struct Variant {
  Pipeline pipeline;
  uint32_t function = 0;  ///< A position in the library's table of functions.
};

struct Image {
  Schedule schedule;
  IdVector<TaskId, std::vector<Variant>> variants;
  /// The ValuePool's contents, in the order of their handles.
  std::vector<std::string> symbols;
  std::vector<std::vector<Word>> records;
  FunctorLibraries libraries;
};

class VersionMismatch : public Error {
 public:
  using Error::Error;
};

std::string serialize(const Image& image);

/// Throws VersionMismatch unless a build with the same formats wrote the bytes.
Image deserialize(std::string_view bytes);

}  // namespace gyre::api
