// A file that appears whole or not at all.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "runtime/io/descriptor.h"

namespace gyre::io {

/// The bytes go to a file without a name, in the folder of the path once its symbolic links are followed.
/// However the process ends, that file goes with it, unless `commit` has put it in the path's place. Standard
/// output, pipes and devices cannot be replaced, and are written directly. Members throw Error with the path.
class OutputFile {
 public:
  OutputFile(const std::string& path, const Cancellation& cancellation);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Throws what the constructor would, without disturbing the reader of a pipe.
  static void check(const std::string& path);

  [[nodiscard]] int descriptor() const { return file_.number(); }
  void write(std::string_view bytes);
  /// Ends the writing, and reports what `commit` would. Without its descriptor, the file waits under a hidden
  /// name, which a kill leaves behind for the next writer to remove.
  void finish(bool frees_descriptor);
  void commit();

 private:
  void open_stream();
  void open_replacement();
  void take_scratch_name();
  [[nodiscard]] bool link_as(const std::filesystem::path& name) const;

  std::string path_;
  const Cancellation& cancellation_;
  std::filesystem::path target_;   ///< The file to replace; empty for a stream.
  std::filesystem::path scratch_;  ///< The name that the unfinished file has, if it must have one.
  Descriptor file_;
  void* lock_holder_ = nullptr;  ///< A mapping, which keeps the file locked once its descriptor is closed.
  bool may_block_ = false;
  bool is_finished_ = false;
};

}  // namespace gyre::io
