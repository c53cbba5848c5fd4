#include "runtime/farm/job_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <set>

#include "runtime/profile/profile.h"

namespace gyre::farm {
namespace {

namespace fs = std::filesystem;
using checkpoint::File;

constexpr std::string_view kIdentityFile = "job";

[[noreturn]] void fail(const fs::path& folder) {
  throw Error(
      fmt::format("{}: error: cannot create the job's folder: {}", folder.string(), io::system_cause()));
}

fs::path make_new_folder(const fs::path& place, const std::string& prefix) {
  std::string name = place / (prefix + "XXXXXX");
  if (mkdtemp(name.data()) == nullptr) fail(place);
  return name;
}

/// Workers load code from it, so nobody else may have a say in it.
void make_private_folder(const fs::path& folder) {
  struct stat status{};
  if ((mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) || lstat(folder.c_str(), &status) != 0)
    fail(folder);
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
    throw Error(folder.string() + ": error: this is not a folder of your own");
  if (chmod(folder.c_str(), S_IRWXU) != 0) fail(folder);
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code missing;
  return {fs::directory_iterator(folder, missing), fs::directory_iterator()};
}

std::string first_line() { return fmt::format("gyre farm, format {}\n", kJobFormat); }

}  // namespace

JobFolder::JobFolder(const fs::path& place, Use use, const Cancellation& cancellation)
    : use_(use), root_(fs::absolute(place)) {
  std::error_code fault;
  if (is_scratch()) {
    root_ = make_new_folder(root_, ".gyre-farm-");
  } else if (fs::exists(root_ / "gyre-checkpoint", fault)) {
    throw Error(
        fmt::format("error: the --job-dir {} belongs to a `gyre run`; resume that, or give this farm a "
                    "folder of its own",
                    place.string()));
  } else {
    created_root_ = fs::create_directories(root_, fault);
  }
  path_ = root_ / "gyre-farm";
  lock(cancellation);
  check_format();
  sweep();
  make_private_folder(rows());
  make_private_folder(done());
  session_ = make_new_folder(path_, "session-");
}

JobFolder::~JobFolder() {
  std::error_code ignored;
  try {
    if (!succeeded_ && !is_scratch() && !receipts().empty()) {
      sweep();
      return;
    }
  } catch (const std::exception&) {
    return;
  }
  // The receipts go first, so that no crash leaves one without its rows.
  fs::remove_all(done(), ignored);
  lock_.reset();
  fs::remove_all(path_, ignored);
  if (created_root_) fs::remove(root_, ignored);
}

void JobFolder::mark_succeeded(const std::vector<std::string>& output_files) {
  if (!is_scratch()) std::ranges::for_each(output_files, checkpoint::sync_output);
  succeeded_ = true;
}

/// A coordinator that was killed a moment ago may still be ending.
void JobFolder::lock(const Cancellation& cancellation) {
  constexpr double kPatienceSeconds = 3;
  for (const Stopwatch waiting;; poll(nullptr, 0, io::Descriptor::kPatienceMs)) {
    cancellation.throw_if_requested();
    make_private_folder(path_);
    if (lock_.emplace(path_ / "lock", O_RDWR | O_CREAT).try_lock()) return;
    if (waiting.seconds() > kPatienceSeconds) {
      throw Error(fmt::format(
          "error: another farm is using the --job-dir {0}; `gyre worker {0}` would join it", root_.string()));
    }
  }
}

void JobFolder::check_format() const {
  const fs::path file = path_ / kIdentityFile;
  if (receipts().empty() || (fs::exists(file) && File(file, O_RDONLY).read_all().starts_with(first_line())))
    return;
  throw Error(
      fmt::format("error: the job in {0} is not of format {1}, the one that this Gyre reads; finish it "
                  "with the Gyre that began it, or remove {0} to start again",
                  path_.string(), kJobFormat));
}

std::vector<fs::path> JobFolder::receipts() const { return entries_of(done()); }

void JobFolder::sweep() const {
  std::error_code ignored;
  // Receipts come from a session, so none is added after this.
  for (const fs::path& entry : entries_of(path_)) {
    if (entry.filename().string().starts_with("session-")) fs::remove_all(entry, ignored);
  }
  std::set<std::string> needed;
  for (const fs::path& receipt : receipts()) {
    try {
      for (const BatchOutput& stored : read_receipt(receipt)) {
        for (const checkpoint::Part& part : stored.rows) needed.insert(part.file);
      }
    } catch (const Error&) {
      fs::remove(receipt, ignored);
    }
  }
  for (const fs::path& entry : entries_of(rows())) {
    if (!needed.contains(entry.filename())) fs::remove(entry, ignored);
  }
}

bool JobFolder::has_noted(const std::string& what) const {
  return File(path_ / kIdentityFile, O_RDONLY).read_all().find('\n' + what + ": ") != std::string::npos;
}

std::vector<fs::path> JobFolder::claim(const Identity& identity) {
  std::vector<fs::path> found = receipts();
  const fs::path path = path_ / kIdentityFile;
  const std::string saved = found.empty() ? "" : File(path, O_RDONLY).read_all();
  std::string text = first_line();
  for (const auto& [what, digest] : identity) {
    const std::string line = fmt::format("{}: {}\n", what, digest);
    // An earlier Gyre may not have noted this part.
    if (saved.find('\n' + what + ": ") != std::string::npos && saved.find('\n' + line) == std::string::npos) {
      throw Error(
          fmt::format("error: the job in {0} differs from this one in {1}; give this farm a --job-dir of "
                      "its own, or remove {0} to start again",
                      path_.string(), what));
    }
    text += line;
  }
  if (!found.empty()) return found;
  const File file(path, O_WRONLY | O_CREAT | O_TRUNC);
  file.append(text);
  file.sync();
  return {};
}

}  // namespace gyre::farm
