#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

namespace winnow {

// Holds bytes at fixed addresses, even when it is moved, until it is cleared.
class Arena {
 public:
  // Aligned to 8 bytes, and not initialised.
  char* Allocate(std::size_t bytes);
  std::string_view Copy(std::string_view bytes);
  // Takes over all that `other` holds, which stays where it is.
  void Adopt(Arena& other);
  void Clear() { *this = {}; }

  // All that it has taken from the heap.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  std::vector<std::unique_ptr<char[]>> blocks_;  // NOLINT(modernize-avoid-c-arrays)
  char* next_ = nullptr;
  std::size_t left_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace winnow
