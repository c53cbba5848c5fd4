// Each file is a digest, and then the bytes that it covers.
#include "runtime/farm/job_files.h"

#include <fcntl.h>

#include "runtime/base/bytes.h"
#include "runtime/checkpoint/format/checksum.h"

namespace gyre::farm {
namespace {

template <class Contents>
void write(const std::filesystem::path& path, const Contents& contents) {
  std::string bytes;
  put(bytes, contents);
  const checkpoint::File file(path, O_WRONLY | O_CREAT | O_TRUNC);
  file.append(checkpoint::digest(bytes) + bytes);
  file.sync();
}

template <class Contents>
Contents read(const std::filesystem::path& path) {
  const std::string all = checkpoint::File(path, O_RDONLY).read_all();
  std::string_view bytes = std::string_view(all).substr(std::min(all.size(), checkpoint::digest("").size()));
  if (!all.starts_with(checkpoint::digest(bytes)))
    throw Error(path.string() + ": error: the file is damaged");
  return take<Contents>(bytes);
}

}  // namespace

void write_job_file(const std::filesystem::path& path, const Briefing& briefing) { write(path, briefing); }
void write_job_file(const std::filesystem::path& path, const Receipt& receipt) { write(path, receipt); }
Briefing read_briefing(const std::filesystem::path& path) { return read<Briefing>(path); }
Receipt read_receipt(const std::filesystem::path& path) { return read<Receipt>(path); }

}  // namespace gyre::farm
