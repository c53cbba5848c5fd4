#include "runtime/io/compression.h"

#define ZLIB_CONST
#include <fmt/core.h>
#include <libdeflate.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <new>

#include "runtime/io/bad_data.h"

namespace gyre::io {
namespace {

constexpr int kGzipWindow = MAX_WBITS + 16;

/// What gzip and zstd share: a file is whole only if it ends where a piece does.
class Decompressor : public ByteStream {
 public:
  Decompressor(std::unique_ptr<BufferedStream> source, std::string_view name)
      : source_(std::move(source)), name_(name) {}

  size_t read(std::span<char> out) final {
    while (damage_ == nullptr) {
      const std::string_view in = source_->peek();
      if (in.empty() && between_pieces_) return 0;
      const Step step = advance(in, out);
      source_->skip(step.taken);
      between_pieces_ = step.ended_piece;
      damage_ = step.damage;
      if (step.given > 0) return step.given;
      if (in.empty() && !between_pieces_)
        throw BadData(fmt::format("the {} archive is truncated: it ends in the middle of its data", name_));
    }
    throw BadData(fmt::format("the {} archive is damaged: {}", name_, damage_));
  }

 protected:
  struct Step {
    size_t taken;
    size_t given;
    bool ended_piece;
    const char* damage;
  };

  virtual Step advance(std::string_view in, std::span<char> out) = 0;

 private:
  std::unique_ptr<BufferedStream> source_;
  std::string_view name_;
  bool between_pieces_ = true;
  const char* damage_ = nullptr;
};

void point_at(z_stream& stream, std::string_view in, std::span<char> out) {
  stream.next_in = reinterpret_cast<const Bytef*>(in.data());
  stream.avail_in = static_cast<uInt>(in.size());
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
}

class GzipDecompressor : public Decompressor {
 public:
  explicit GzipDecompressor(std::unique_ptr<BufferedStream> source)
      : Decompressor(std::move(source), "gzip") {
    if (inflateInit2(&stream_, kGzipWindow) != Z_OK) throw std::bad_alloc();
  }
  GzipDecompressor(const GzipDecompressor&) = delete;
  GzipDecompressor& operator=(const GzipDecompressor&) = delete;
  ~GzipDecompressor() override { inflateEnd(&stream_); }

 private:
  Step advance(std::string_view in, std::span<char> out) override {
    // Tapes and block devices pad a file with zeros.
    if (stream_.total_in == 0 && in.starts_with('\0'))
      return {std::min(in.find_first_not_of('\0'), in.size()), 0, true, nullptr};
    point_at(stream_, in, out);
    const int status = inflate(&stream_, Z_NO_FLUSH);
    Step step{in.size() - stream_.avail_in, out.size() - stream_.avail_out, status == Z_STREAM_END, nullptr};
    if (step.ended_piece) {
      inflateReset(&stream_);
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
      step.damage = stream_.msg != nullptr ? stream_.msg : zError(status);
    }
    return step;
  }

  z_stream stream_{};
};

class ZstdDecompressor : public Decompressor {
 public:
  explicit ZstdDecompressor(std::unique_ptr<BufferedStream> source)
      : Decompressor(std::move(source), "zstd") {
    if (!context_) throw std::bad_alloc();
    // By default, the windows of `zstd --long=28` and above are refused.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

 private:
  Step advance(std::string_view in, std::span<char> out) override {
    ZSTD_inBuffer input{in.data(), in.size(), 0};
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &output, &input);
    return {input.pos, output.pos, status == 0,
            ZSTD_isError(status) != 0 ? ZSTD_getErrorName(status) : nullptr};
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

/// libdeflate is several times as fast as zlib, but takes only whole texts, so it cannot serve for reading.
std::string gzip_piece(std::string_view text) {
  // Higher levels are much slower, and save little.
  constexpr int kLevel = 1;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(kLevel), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  std::string piece(libdeflate_gzip_compress_bound(compressor.get(), text.size()), '\0');
  piece.resize(
      libdeflate_gzip_compress(compressor.get(), text.data(), text.size(), piece.data(), piece.size()));
  if (piece.empty()) throw std::logic_error("deflate exceeded its bound");
  return piece;
}

std::string zstd_piece(std::string_view text) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string piece(ZSTD_compressBound(text.size()), '\0');
  const size_t size = ZSTD_compress2(context.get(), piece.data(), piece.size(), text.data(), text.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  piece.resize(size);
  return piece;
}

}  // namespace

Compression compression_of(std::string_view start) {
  if (start.starts_with("\x1F\x8B")) return Compression::Gzip;
  // A file may begin with a frame that decoders skip, of which there are sixteen kinds.
  const bool skippable =
      !start.empty() && (start[0] & 0xF0) == 0x50 && start.substr(1).starts_with("\x2A\x4D\x18");
  return skippable || start.starts_with("\x28\xB5\x2F\xFD") ? Compression::Zstd : Compression::None;
}

std::unique_ptr<ByteStream> decompressed(std::unique_ptr<BufferedStream> source, Compression compression) {
  if (compression == Compression::Gzip) return std::make_unique<GzipDecompressor>(std::move(source));
  return std::make_unique<ZstdDecompressor>(std::move(source));
}

void compress_piece(std::string& text, Compression compression) {
  if (compression == Compression::None) return;
  // A copy, so that the text keeps its room for the next batch.
  const std::string piece = compression == Compression::Zstd ? zstd_piece(text) : gzip_piece(text);
  text = piece;
}

}  // namespace gyre::io
