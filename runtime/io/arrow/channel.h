// What Gyre and its helper for Parquet and Arrow files say to each other, over the helper's standard input.
//
// A message is a list of pieces. In a list of fields, each has three: its name, the format of its values, and
// that of its indexes or nothing. A batch starts with a piece of numbers: its first row in the file and its
// rows; then for each array its offset, its length, its buffers, and whether the next array is its
// dictionary. The arrays' buffers are the other pieces.
//
// To read, Gyre sends a path, and gets the fields. It sends the positions of those it wants, as numbers, and
// gets batches until an empty message. It may then send another path. To write, it sends the fields, batches
// and an empty message, and gets an empty message. A helper that fails says why on standard error, and ends.
#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace gyre::io {

/// An extension type whose integers would mislead. Its name stands in for its format, so that it is refused.
constexpr const char* kPandasPeriod = "pandas.period";

using Pieces = std::vector<std::string_view>;

inline std::string_view piece_of(std::span<const uint64_t> numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()};
}

inline std::span<const uint64_t> numbers_in(std::string_view piece) {
  return {reinterpret_cast<const uint64_t*>(piece.data()), piece.size() / sizeof(uint64_t)};
}

struct Message {
  Pieces pieces;                        ///< Each is aligned for words.
  std::shared_ptr<uint64_t[]> storage;  // NOLINT(modernize-avoid-c-arrays): a vector would fill it first.
};

class Channel {
 public:
  class Closed : public std::exception {};

  /// `wait` returns once the socket is ready for POLLIN or POLLOUT.
  Channel(int socket, std::function<void(short)> wait) : socket_(socket), wait_(std::move(wait)) {}

  void send(const Pieces& pieces) const {
    std::vector<uint64_t> sizes{pieces.size()};
    for (const std::string_view piece : pieces) sizes.push_back(piece.size());
    put(piece_of(sizes));
    for (const std::string_view piece : pieces) put(piece);
  }

  [[nodiscard]] Message receive() const {
    uint64_t count = 0;
    take(&count, sizeof count);
    std::vector<uint64_t> sizes(count);
    take(sizes.data(), count * sizeof count);
    const auto words_for = [](uint64_t size) { return (size + sizeof size - 1) / sizeof size; };
    uint64_t words = 0;
    for (const uint64_t size : sizes) words += words_for(size);
    Message message{{}, decltype(Message::storage)(new uint64_t[words])};
    uint64_t* free = message.storage.get();
    for (const uint64_t size : sizes) {
      take(free, size);
      message.pieces.emplace_back(reinterpret_cast<const char*>(free), size);
      free += words_for(size);
    }
    return message;
  }

 private:
  /// How many bytes a call has moved.
  [[nodiscard]] size_t moved(ssize_t result, short event) const {
    if (result > 0) return static_cast<size_t>(result);
    if (result == 0 || (errno != EAGAIN && errno != EINTR)) throw Closed();
    wait_(event);
    return 0;
  }

  void put(std::string_view bytes) const {
    while (!bytes.empty())
      bytes.remove_prefix(
          moved(::send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL), POLLOUT));
  }

  void take(void* place, size_t size) const {
    for (size_t done = 0; done < size;)
      done += moved(recv(socket_, static_cast<char*>(place) + done, size - done, MSG_DONTWAIT), POLLIN);
  }

  int socket_;
  std::function<void(short)> wait_;
};

}  // namespace gyre::io
