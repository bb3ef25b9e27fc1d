// Numbers of seven bits a byte, lowest first. A set top bit says that more follow.
#pragma once

#include <cstdint>
#include <string>

namespace winnow {

inline void AppendVarint(std::uint64_t value, std::string& bytes) {
  for (; value >= 0x80; value >>= 7) bytes.push_back(static_cast<char>(value | 0x80));
  bytes.push_back(static_cast<char>(value));
}

// Moves `at` past the number, but never past `end`.
inline std::uint64_t TakeVarint(const char*& at, const char* end) {
  std::uint64_t value = 0;
  for (int shift = 0; at != end && shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(*at++);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

}  // namespace winnow
