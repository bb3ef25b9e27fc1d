#pragma once

#include <cstdint>
#include <string_view>

#include "base/bytes.h"

namespace winnow {

// The members of a set, ascending, read in place.
class SetMembers {
 public:
  explicit SetMembers(std::string_view bytes) : bytes_(AsBytes(bytes)) {}

  [[nodiscard]] std::size_t size() const { return bytes_.size() / sizeof(std::int64_t); }
  [[nodiscard]] bool empty() const { return size() == 0; }
  std::int64_t operator[](std::size_t i) const {
    return LoadUnaligned<std::int64_t>(bytes_.data() + i * sizeof(std::int64_t));
  }
  [[nodiscard]] std::int64_t front() const { return (*this)[0]; }
  [[nodiscard]] std::int64_t back() const { return (*this)[size() - 1]; }

 private:
  Bytes bytes_;
};

}  // namespace winnow
