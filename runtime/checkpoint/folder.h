#pragma once

#include <set>

#include "runtime/checkpoint/format/manifest.h"
#include "runtime/cluster/cluster.h"

namespace gyre::checkpoint {

/// The subfolder of a `--job-dir` that holds the checkpoint, for the use of one run at a time. It touches
/// only files whose names it could have chosen. Every process makes the same calls; the first one does the
/// work.
class Folder {
 public:
  /// Throws Error if the folder is another run's, or its manifest cannot be used.
  Folder(const std::filesystem::path& job_folder, Cluster cluster, const Cancellation& cancellation);
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  /// Leaves the last checkpoint, and nothing else.
  ~Folder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path manifest_path() const { return path_ / "manifest"; }
  /// The checkpoint that was there at the start.
  [[nodiscard]] const std::optional<Manifest>& found() const { return found_; }

  /// Replaces the checkpoint in one step. All the parts must have been synced.
  void commit(const Manifest& manifest);

  /// For a job that is done. Its outputs get to the disk before the checkpoint leaves it.
  void remove(const std::vector<std::string>& output_files);

  /// For a job whose checkpoint another process will remove. It only syncs the outputs.
  void leave(const std::vector<std::string>& output_files) const;

 private:
  void create();
  void lock(const Cancellation& cancellation);
  void keep_files_of(const Manifest& manifest);
  void sweep() const noexcept;
  void release() noexcept;

  std::filesystem::path path_;
  Cluster cluster_;
  std::optional<File> lock_;  ///< Held by the first process.
  std::optional<Manifest> found_;
  bool has_checkpoint_ = false;
  std::set<std::string> kept_;  ///< The parts that the manifest on disk names, or might after a crash.
};

}  // namespace gyre::checkpoint
