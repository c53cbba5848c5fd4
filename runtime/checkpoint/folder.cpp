#include "runtime/checkpoint/folder.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "runtime/profile/profile.h"

namespace gyre::checkpoint {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSubfolder = "gyre-checkpoint";
constexpr std::string_view kFarmSubfolder = "gyre-farm";
constexpr std::string_view kLock = "lock";
constexpr std::string_view kNextManifest = "manifest.next";

void throw_if(const std::error_code& fault, const fs::path& path, std::string_view action) {
  if (fault) throw Error(fmt::format("{}: error: cannot {}: {}", path.string(), action, fault.message()));
}

bool is_present(const fs::path& path) {
  std::error_code fault;
  const bool present = fs::exists(path, fault);
  throw_if(fault, path, "read");
  return present;
}

}  // namespace

Folder::Folder(const fs::path& job_folder, Cluster cluster, const Cancellation& cancellation)
    : path_(job_folder / kSubfolder), cluster_(cluster) {
  std::string text;
  if (cluster_.is_first()) {
    create();
    lock(cancellation);
    has_checkpoint_ = is_present(manifest_path());
    if (has_checkpoint_) text = File(manifest_path(), O_RDONLY).read_all();
  }
  has_checkpoint_ = cluster_.any(has_checkpoint_);
  if (!is_present(path_ / kLock)) {
    throw Error(fmt::format(
        "error: process {} does not see the --job-dir {}; it must be on a file system that all hosts share",
        cluster_.rank(), job_folder.string()));
  }
  if (has_checkpoint_)
    keep_files_of(found_.emplace(parse_manifest(cluster_.from_first(text), manifest_path())));
  if (lock_) sweep();
}

Folder::~Folder() { release(); }

void Folder::create() {
  const fs::path job_folder = path_.parent_path();
  if (is_present(job_folder / kFarmSubfolder)) {
    throw Error(fmt::format(
        "error: the --job-dir {} belongs to a `gyre farm`; resume that, or give this run a folder of its own",
        job_folder.string()));
  }
  std::error_code fault;
  fs::create_directories(path_, fault);
  throw_if(fault, job_folder, "create the job's folder");
}

/// A run that was killed a moment ago may still be ending. mpirun takes about three seconds for that.
void Folder::lock(const Cancellation& cancellation) {
  constexpr double kPatienceSeconds = 8;
  for (const Stopwatch waiting; !lock_.emplace(path_ / kLock, O_RDWR | O_CREAT).try_lock(); create()) {
    if (waiting.seconds() > kPatienceSeconds) {
      throw Error(fmt::format(
          "error: another run is using the --job-dir {}; wait for it, or give this run a folder of its own",
          path_.parent_path().string()));
    }
    poll(nullptr, 0, io::Descriptor::kPatienceMs);
    cancellation.throw_if_requested();
  }
}

void Folder::keep_files_of(const Manifest& manifest) {
  for (const auto& [name, saved] : manifest.relations) {
    for (const Parts* parts : {&saved.rows, &saved.working_set}) {
      for (const Part& part : *parts) kept_.insert(part.file);
    }
  }
}

void Folder::commit(const Manifest& manifest) {
  if (lock_) {
    const File next(path_ / kNextManifest, O_WRONLY | O_CREAT | O_TRUNC);
    next.append(manifest_text(manifest));
    next.sync();
    // The names of the parts, and of the folder itself, must be on disk before a manifest that needs them.
    if (!has_checkpoint_) sync_folder(path_.parent_path());
    sync_folder(path_);
    keep_files_of(manifest);
    std::error_code fault;
    fs::rename(next.path(), manifest_path(), fault);
    throw_if(fault, manifest_path(), "write");
    has_checkpoint_ = true;
    sync_folder(path_);
    kept_.clear();
    keep_files_of(manifest);
    sweep();
  }
  has_checkpoint_ = true;
  // Nobody may begin a part of the next checkpoint while the first process sweeps.
  cluster_.barrier();
}

void Folder::leave(const std::vector<std::string>& output_files) const {
  if (lock_ && has_checkpoint_) std::ranges::for_each(output_files, sync_output);
}

void Folder::remove(const std::vector<std::string>& output_files) {
  leave(output_files);
  if (lock_ && has_checkpoint_) {
    std::error_code fault;
    fs::remove(manifest_path(), fault);
    throw_if(fault, manifest_path(), "remove");
    sync_folder(path_);
  }
  has_checkpoint_ = false;
  kept_.clear();
  release();
}

/// A file that cannot be removed does no harm, and the next sweep tries again.
void Folder::sweep() const noexcept {
  std::error_code fault;
  for (fs::directory_iterator entry(path_, fault), end; entry != end; entry.increment(fault)) {
    const std::string name = entry->path().filename();
    if (name == kNextManifest || (is_part_name(name) && !kept_.contains(name))) unlink(entry->path().c_str());
  }
}

void Folder::release() noexcept {
  if (!lock_) return;
  sweep();
  unlink(lock_->path().c_str());
  lock_.reset();
  rmdir(path_.c_str());  // It stays if anything is in it.
}

}  // namespace gyre::checkpoint
