// The files of a farm's job. docs/internals/farm.md lists them.
#pragma once

#include "runtime/farm/job_files.h"

namespace gyre::farm {

/// What decides a job's results, each after what a message calls it: "the program", "the input edge".
using Identity = std::vector<std::pair<std::string, std::string>>;

/// For the use of one coordinator at a time.
class JobFolder {
 public:
  enum class Use : uint8_t {
    Resumable,  ///< `place` is the `--job-dir`. Finished batches stay unless the job succeeds.
    Scratch,    ///< It is a new folder in `place`, and nothing stays.
  };

  JobFolder(const std::filesystem::path& place, Use use, const Cancellation& cancellation);
  JobFolder(const JobFolder&) = delete;
  JobFolder& operator=(const JobFolder&) = delete;
  ~JobFolder();

  [[nodiscard]] bool is_scratch() const { return use_ == Use::Scratch; }
  /// What `gyre worker` takes. All paths are absolute.
  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path rows() const { return rows_folder(path_); }
  /// The receipts of the finished batches, each named FIRST-END.
  [[nodiscard]] std::filesystem::path done() const { return path_ / "done"; }
  /// What lasts only as long as this coordinator. Its name is new, so the workers of another cannot mix in.
  [[nodiscard]] const std::filesystem::path& session() const { return session_; }
  [[nodiscard]] std::filesystem::path library() const { return session_ / "libjob.so"; }
  [[nodiscard]] std::filesystem::path briefing() const { return session_ / "briefing"; }

  /// Returns the receipts that an earlier coordinator has left. Throws Error if they are of another job.
  std::vector<std::filesystem::path> claim(const Identity& identity);

  /// Whether the coordinator that began the job knew this part of its identity.
  [[nodiscard]] bool has_noted(const std::string& what) const;

  /// Lets the batches go, once the outputs that replace them are on disk.
  void mark_succeeded(const std::vector<std::string>& output_files);

 private:
  void lock(const Cancellation& cancellation);
  void check_format() const;
  [[nodiscard]] std::vector<std::filesystem::path> receipts() const;
  /// Removes all that a resumed job would not need.
  void sweep() const;

  Use use_;
  std::filesystem::path root_;
  std::filesystem::path path_;
  std::filesystem::path session_;
  std::optional<checkpoint::File> lock_;
  bool created_root_ = true;
  bool succeeded_ = false;
};

}  // namespace gyre::farm
