#include "runtime/checkpoint/format/part.h"

#include <fcntl.h>

#include <cstring>
#include <random>

#include "runtime/checkpoint/format/checksum.h"
#include "runtime/checkpoint/format/damaged.h"
#include "runtime/io/ordered_pipeline.h"

namespace gyre::checkpoint {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".rows";
constexpr size_t kNameDigits = 16;

/// Comes before a block's rows, and is about them.
struct BlockHeader {
  uint64_t bytes = 0;
  uint64_t rows = 0;
  uint64_t checksum = 0;
};
constexpr size_t kHeaderBytes = sizeof(BlockHeader);

struct BlockPlace {
  size_t part = 0;
  uint64_t offset = 0;
  BlockHeader header;
};

/// The part's checksum covers the headers, and each header's checksum its rows.
void find_blocks(const fs::path& path, const Part& part, size_t number, std::vector<BlockPlace>& blocks) {
  if (std::error_code unknown; !fs::exists(path, unknown) && !unknown)
    report_damage(path, "the file is missing");
  const File file(path, O_RDONLY);
  if (file.size() < part.bytes) report_damage(path, "the file is cut short");
  uint64_t sum = 0;
  for (uint64_t offset = 0; offset < part.bytes;) {
    const std::string bytes = file.read(offset, kHeaderBytes);
    BlockHeader header;
    std::memcpy(&header, bytes.data(), kHeaderBytes);
    offset += kHeaderBytes;
    if (offset > part.bytes || header.bytes > part.bytes - offset || header.rows == 0)
      report_damage(path, "a block has a wrong size");
    sum = checksum(bytes, sum);
    blocks.push_back({number, offset, header});
    offset += header.bytes;
  }
  if (hexadecimal(sum) != part.checksum) report_damage(path, "the file's checksum does not match");
}

}  // namespace

bool is_part_name(std::string_view name) {
  return name.find_first_not_of("0123456789abcdef") == kNameDigits && name.substr(kNameDigits) == kExtension;
}

void PartWriter::append(const io::BatchProducer& rows) {
  struct Slot {
    size_t batch = 0;
    std::vector<Word> words;
    std::string block;
  };
  std::vector<Slot> slots(rows.batches > 1 ? io::pipeline_slots() : 1);
  size_t next = 0;
  const auto encode = [&](size_t slot) {
    auto& [batch, words, block] = slots[slot];
    const size_t count = rows.read(batch, words);
    block.assign(count == 0 ? 0 : kHeaderBytes, '\0');
    if (count == 0) return;
    encode_rows(words, type_, block);
    const std::string_view body = std::string_view(block).substr(kHeaderBytes);
    const BlockHeader header{body.size(), type_.columns.empty() ? 1 : count, checksum(body)};
    std::memcpy(block.data(), &header, kHeaderBytes);
  };
  io::run_pipeline(slots.size(), {[&](size_t slot) { return (slots[slot].batch = next++) < rows.batches; },
                                  encode, [&](size_t slot) { add_block(slots[slot].block); }});
}

void PartWriter::add_block(std::string_view block) {
  if (block.empty()) return;
  if (!file_) {
    std::random_device random;
    file_.emplace(folder_ / fmt::format("{:08x}{:08x}{}", random(), random(), kExtension),
                  O_WRONLY | O_CREAT | O_EXCL);
  }
  file_->append(block);
  bytes_ += block.size();
  checksum_ = checksum(block.substr(0, kHeaderBytes), checksum_);
}

Parts PartWriter::parts() const {
  if (!file_) return {};
  return {{file_->path().filename(), bytes_, hexadecimal(checksum_)}};
}

void PartWriter::sync() const {
  if (file_) file_->sync();
}

io::BatchProducer read_parts(const fs::path& folder, const Parts& parts, RowType type) {
  std::vector<BlockPlace> blocks;
  for (size_t part = 0; part < parts.size(); ++part)
    find_blocks(folder / parts[part].file, parts[part], part, blocks);
  const size_t count = blocks.size();
  return {count, [folder, parts, type, blocks = std::move(blocks)](size_t batch, std::vector<Word>& words) {
            const auto& [part, offset, header] = blocks[batch];
            // Opened anew, since a job may have had more processes than one may have open files.
            const File file(folder / parts[part].file, O_RDONLY);
            const std::string bytes = file.read(offset, header.bytes);
            try {
              if (checksum(bytes) != header.checksum) throw Damaged("a block's checksum does not match");
              decode_rows(bytes, header.rows, type, words);
            } catch (const Damaged& damage) {
              report_damage(file.path(), damage.what());
            }
            return header.rows;
          }};
}

}  // namespace gyre::checkpoint
