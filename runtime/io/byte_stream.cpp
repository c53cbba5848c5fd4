#include "runtime/io/byte_stream.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <sys/stat.h>

#include <array>

#include "runtime/io/bad_data.h"
#include "runtime/io/compression.h"
#include "runtime/io/descriptor.h"
#include "runtime/io/rows.h"

namespace gyre::io {
namespace {

class FileStream : public ByteStream {
 public:
  // Without O_NONBLOCK, opening a named pipe would wait for its writer, deaf to cancellation.
  FileStream(const std::string& path, const Cancellation& cancellation)
      : file_(path == kStandardStream ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                      : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
        cancellation_(cancellation) {
    if (!file_.is_open()) throw BadData("cannot open the file: " + system_cause());
  }

  size_t read(std::span<char> out) override {
    while (!ended_) {
      file_.wait_for(POLLIN, cancellation_);
      const ssize_t count = ::read(file_.number(), out.data(), out.size());
      if (count > 0) return static_cast<size_t>(count);
      if (count < 0 && errno != EINTR && errno != EAGAIN)
        throw BadData("cannot read the file: " + system_cause());
      ended_ = count == 0;
    }
    return 0;
  }

  [[nodiscard]] std::optional<FilePlace> place() const override {
    struct stat status{};
    const off_t offset = lseek(file_.number(), 0, SEEK_CUR);
    // The files of /proc have bytes beyond their length.
    if (fstat(file_.number(), &status) != 0 || !S_ISREG(status.st_mode) || offset > status.st_size)
      return std::nullopt;
    return FilePlace{file_.number(), static_cast<uint64_t>(offset), static_cast<uint64_t>(status.st_size)};
  }

 private:
  Descriptor file_;
  const Cancellation& cancellation_;
  bool ended_ = false;  ///< A terminal reports its end only once.
};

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

class DecodedStream : public ByteStream {
 public:
  DecodedStream(std::unique_ptr<BufferedStream> source, const std::string& encoding)
      : source_(std::move(source)), encoding_(encoding), converter_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<intptr_t>(converter_) == -1)
      throw BadData(fmt::format("unknown encoding `{}`; `iconv --list` names the known ones", encoding));
  }
  DecodedStream(const DecodedStream&) = delete;
  DecodedStream& operator=(const DecodedStream&) = delete;
  ~DecodedStream() override { iconv_close(converter_); }

  size_t read(std::span<char> out) override {
    constexpr size_t kLongestCharacter = 16;
    char* next = out.data();
    size_t room = out.size();
    while (room == out.size()) {
      const std::string_view bytes = source_->peek(kLongestCharacter);
      char* in = const_cast<char*>(bytes.data());  // NOLINT(*-const-cast): iconv does not write to its input
      size_t left = bytes.size();
      iconv(converter_, bytes.empty() ? nullptr : &in, &left, &next, &room);
      if (bytes.empty()) break;
      if (left == bytes.size() && room == out.size()) throw BadData("the text is not valid " + encoding_);
      source_->skip(bytes.size() - left);
    }
    return out.size() - room;
  }

 private:
  std::unique_ptr<BufferedStream> source_;
  std::string encoding_;
  iconv_t converter_;
};

/// What a file that begins so is, if it is one that people mistake for text; or empty.
std::string_view other_format(std::string_view start) {
  struct Signature {
    size_t offset;
    std::string_view bytes;
    std::string_view description;
  };
  static constexpr std::array<Signature, 6> kSignatures{{
      {0, "PK\x03\x04", "a zip archive or an xlsx or ods spreadsheet: unpack it, or save the sheet as CSV"},
      {0, "\xD0\xCF\x11\xE0", "an xls spreadsheet: save the sheet as CSV"},
      {0, "\xFD\x37zXZ", "compressed with xz: unpack it with `unxz`, or pipe it in with `xzcat`"},
      {4, "1AY&SY",
       "compressed with bzip2: unpack it with `bunzip2` (`tar xf` for a .tar.bz2), or pipe it in with "
       "`bzcat`"},
      {0, "PAR1\x15", "Parquet: give it to `-i` as a file, unpacked, and not through a pipe"},
      {0,
       {"SQLite format 3\0", 16},
       "an SQLite database: read it, unpacked, with `--format sqlite` or `IO=sqlite`"},
  }};
  for (const auto& [offset, bytes, description] : kSignatures) {
    if (start.size() > offset && start.substr(offset).starts_with(bytes)) return description;
  }
  return {};
}

}  // namespace

std::string_view BufferedStream::peek(size_t least) {
  constexpr size_t kBufferSize = size_t{32} << 10U;
  if (ahead_.size() >= least) return ahead_;
  const std::string kept(ahead_);
  buffer_.resize(kBufferSize);
  ahead_ = {buffer_.data(), kept.copy(buffer_.data(), kept.size())};
  for (size_t count = 1; count > 0 && ahead_.size() < least;) {
    count = source_->read(std::span(buffer_).subspan(ahead_.size()));
    ahead_ = {buffer_.data(), ahead_.size() + count};
  }
  return ahead_;
}

size_t BufferedStream::read(std::span<char> out) {
  if (ahead_.empty()) return source_->read(out);
  const size_t count = ahead_.copy(out.data(), out.size());
  skip(count);
  return count;
}

std::optional<FilePlace> BufferedStream::place() const {
  std::optional<FilePlace> next = source_->place();
  if (next) next->offset -= ahead_.size();
  return next;
}

bool has_signature(std::string_view start) {
  return start.starts_with(kByteOrderMark) || compression_of(start) != Compression::None ||
         !other_format(start).empty();
}

std::unique_ptr<BufferedStream> open_text(const std::string& path, const std::string& encoding,
                                          const Cancellation& cancellation) {
  constexpr size_t kLongestSignature = 16;
  auto stream = std::make_unique<BufferedStream>(std::make_unique<FileStream>(path, cancellation));
  if (const Compression kind = compression_of(stream->peek(kLongestSignature)); kind != Compression::None)
    stream = std::make_unique<BufferedStream>(decompressed(std::move(stream), kind));
  if (const std::string_view other = other_format(stream->peek(kLongestSignature)); !other.empty())
    throw BadData(fmt::format("the file is {}", other));
  if (!encoding.empty())
    stream = std::make_unique<BufferedStream>(std::make_unique<DecodedStream>(std::move(stream), encoding));
  while (stream->peek(kByteOrderMark.size()).starts_with(kByteOrderMark)) stream->skip(kByteOrderMark.size());
  return stream;
}

std::unique_ptr<ByteStream> open_byte_range(FilePlace start, size_t index, size_t count, char line_end,
                                            const Cancellation& cancellation) {
  const auto bound = [&](size_t range) {
    const uint64_t offset = start.offset + ((start.length - start.offset) * range / count);
    return start_of_line(start, offset, line_end, cancellation);
  };
  return std::make_unique<ByteRange>(start.descriptor, bound(index), bound(index + 1));
}

}  // namespace gyre::io
