#include "runtime/io/byte_range.h"

#include <fcntl.h>

#include <array>

#include "runtime/io/bad_data.h"
#include "runtime/io/descriptor.h"

namespace gyre::io {
namespace {

class ByteRange : public ByteStream {
 public:
  ByteRange(int descriptor, uint64_t begin, uint64_t end)
      : file_(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)), next_(begin), end_(end) {}

  size_t read(std::span<char> out) override {
    if (next_ == end_) return 0;
    const ssize_t count =
        pread(file_.number(), out.data(), std::min(out.size(), end_ - next_), static_cast<off_t>(next_));
    if (count < 0) throw BadData("cannot read the file: " + system_cause());
    if (count == 0) throw BadData("the file became shorter while it was being read");
    next_ += static_cast<uint64_t>(count);
    return static_cast<size_t>(count);
  }

 private:
  Descriptor file_;
  uint64_t next_;
  uint64_t end_;
};

/// The first one from `offset` on, or the end of the file.
uint64_t start_of_line(FilePlace start, uint64_t offset, char line_end, const Cancellation& cancellation) {
  if (offset == start.offset) return offset;
  ByteRange rest(start.descriptor, --offset, start.length);
  std::array<char, 4096> bytes{};
  while (const size_t count = rest.read(bytes)) {
    cancellation.throw_if_requested();
    const size_t found = std::string_view(bytes.data(), count).find(line_end);
    if (found != std::string_view::npos) return offset + found + 1;
    offset += count;
  }
  return start.length;
}

}  // namespace

std::unique_ptr<ByteStream> open_byte_range(FilePlace start, size_t index, size_t count, char line_end,
                                            const Cancellation& cancellation) {
  const auto bound = [&](size_t range) {
    const uint64_t offset = start.offset + ((start.length - start.offset) * range / count);
    return start_of_line(start, offset, line_end, cancellation);
  };
  return std::make_unique<ByteRange>(start.descriptor, bound(index), bound(index + 1));
}

}  // namespace gyre::io
