// Files of rows. Each is a series of blocks that can be checked and read apart from each other.
#pragma once

#include <optional>

#include "runtime/base/row_bytes.h"
#include "runtime/checkpoint/format/file.h"
#include "runtime/io/rows.h"

namespace gyre::checkpoint {

/// The start of a file of rows. The file may have grown since.
struct Part {
  std::string file;  ///< Its name in the job's folder.
  uint64_t bytes = 0;
  std::string checksum;
};
using Parts = std::vector<Part>;

/// Whether a PartWriter could have chosen the name.
bool is_part_name(std::string_view name);

/// Writes a file under a name that no other process or run has. Without rows there is no file.
class PartWriter {
 public:
  PartWriter(std::filesystem::path folder, RowType type) : folder_(std::move(folder)), type_(type) {}

  /// Adds a block for each batch, in order, using the threads of the caller's task arena.
  void append(const io::BatchProducer& rows);

  /// What has been appended: one part, or none.
  [[nodiscard]] Parts parts() const;
  void sync() const;

 private:
  void add_block(std::string_view block);

  std::filesystem::path folder_;
  RowType type_;
  std::optional<File> file_;
  uint64_t bytes_ = 0;
  uint64_t checksum_ = 0;
};

/// A batch for each block of the parts, in order. It holds no rows itself. Both this and reading a batch
/// throw Error for a damaged file.
io::BatchProducer read_parts(const std::filesystem::path& folder, const Parts& parts, RowType type);

}  // namespace gyre::checkpoint
