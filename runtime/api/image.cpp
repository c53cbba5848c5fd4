// The bytes are a line that names the format, and then the Image.
#include "runtime/api/image.h"

#include "runtime/base/bytes.h"

namespace gyre::api {
namespace {

constexpr std::string_view kFormat = GYRE_IMAGE_FORMAT;

}  // namespace

std::string serialize(const Image& image) {
  std::string bytes = std::string(kFormat) + '\n';
  put(bytes, image);
  return bytes;
}

Image deserialize(std::string_view bytes) {
  const std::string_view format = bytes.substr(0, bytes.find('\n'));
  if (format != kFormat) {
    throw VersionMismatch("error: the library was compiled by " + std::string(format) +
                          ", but its runtime is " + std::string(kFormat) + "; compile it again");
  }
  bytes.remove_prefix(format.size() + 1);
  return take<Image>(bytes);
}

}  // namespace gyre::api
