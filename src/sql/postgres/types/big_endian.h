// The numbers of binary formats and of order keys.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <string_view>

#include "sql/postgres/types/errors.h"

namespace winnow::pg::codec {

template <class T>
void Put(T value, std::string& out) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
  out.append(bytes.rbegin(), bytes.rend());
}

// Over what Put() wrote there before.
template <class T>
void PutAt(std::size_t at, T value, std::string& out) {
  std::ranges::reverse_copy(std::bit_cast<std::array<char, sizeof(T)>>(value), out.data() + at);
}

// Past the end it gives zeros, and remembers.
class BinaryReader {
 public:
  explicit BinaryReader(std::string_view bytes) : rest_(bytes) {}

  template <class T>
  T Get() {
    std::array<char, sizeof(T)> bytes{};
    std::ranges::reverse_copy(Take(sizeof(T)), bytes.begin());
    return std::bit_cast<T>(bytes);
  }

  std::string_view Take(std::size_t size) {
    if (size > rest_.size()) is_short_ = true;
    if (is_short_) return {};
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  // Up to a zero byte, which it takes too.
  std::string_view TakeTerminated() {
    const std::string_view taken = Take(rest_.find('\0'));
    Take(1);
    return taken;
  }

  std::string_view TakeRest() { return Take(rest_.size()); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  [[nodiscard]] Result<void> Check() const {
    if (is_short_) return Raise("08P01", "insufficient data left in message");
    return {};
  }

  // And that nothing is left.
  [[nodiscard]] Result<void> Finish() const {
    if (!is_short_ && !rest_.empty()) return Raise("22P03", "incorrect binary data format");
    return Check();
  }

 private:
  std::string_view rest_;
  bool is_short_ = false;
};

}  // namespace winnow::pg::codec
