// Fixed-size values to and from bytes. Every stored format is little-endian.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace winnow {

static_assert(std::endian::native == std::endian::little, "files are mapped as they are stored");

using Bytes = std::span<const std::byte>;

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

template <class Range>
Bytes AsBytes(const Range& range) {
  return std::as_bytes(std::span(range.data(), range.size()));
}

inline std::string_view AsText(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <Plain T>
T LoadUnaligned(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

constexpr std::size_t DivideUp(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit;
}
constexpr std::size_t RoundUp(std::size_t value, std::size_t unit) {
  return DivideUp(value, unit) * unit;
}

class ByteWriter {
 public:
  template <Plain T>
  void Put(const T& value) {
    Append(std::as_bytes(std::span(&value, 1)));
  }

  // A u64 count, then the elements.
  template <class Range>
  void PutArray(const Range& values) {
    Put<std::uint64_t>(values.size());
    Append(AsBytes(values));
  }

  // As a byte. It returns `flag`, for writing what is optional.
  bool PutFlag(bool flag) {
    Put<std::uint8_t>(flag ? 1 : 0);
    return flag;
  }

  void Append(Bytes more);
  // Keeps its memory.
  void Clear() { bytes_.clear(); }
  [[nodiscard]] std::size_t capacity() const { return bytes_.capacity(); }

  [[nodiscard]] Bytes bytes() const { return bytes_; }
  [[nodiscard]] std::span<std::byte> bytes() { return bytes_; }

 private:
  std::vector<std::byte> bytes_;
};

// Reads what a ByteWriter wrote. Past the end it gives zeros and remembers, so a parser checks
// once, with ok() or finished(), before it trusts what it read.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes) : rest_(bytes) {}

  template <Plain T>
  T Get() {
    const Bytes taken = Take(1, sizeof(T));
    return taken.empty() ? T{} : LoadUnaligned<T>(taken.data());
  }

  template <Plain T>
  std::vector<T> GetArray() {
    const Bytes taken = Take(Get<std::uint64_t>(), sizeof(T));
    std::vector<T> values(taken.size() / sizeof(T));
    if (!taken.empty()) std::memcpy(values.data(), taken.data(), taken.size());
    return values;
  }

  bool GetFlag() { return Get<std::uint8_t>() != 0; }
  std::string GetString();
  Bytes Take(std::uint64_t count, std::size_t element_bytes = 1);
  // For a parser that has read something impossible.
  void Reject() { ok_ = false; }

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] bool finished() const { return ok_ && rest_.empty(); }

 private:
  Bytes rest_;
  bool ok_ = true;
};

// XXH3. Stable across versions and machines, so it may be stored.
std::uint64_t Hash(Bytes bytes, std::uint64_t seed = 0);

}  // namespace winnow
