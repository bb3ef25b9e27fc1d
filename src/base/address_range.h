#pragma once

#include <cstddef>
#include <span>

namespace winnow {

inline constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;

// The unit in which the system gives and takes memory.
std::size_t SystemPageBytes();

// Addresses that stay fixed while the memory behind them comes and goes. A page takes memory when
// it is written, and reads as zeros until then. Any thread may use it.
class AddressRange {
 public:
  // Throws std::bad_alloc, as `new` does.
  explicit AddressRange(std::size_t bytes);
  AddressRange(const AddressRange&) = delete;
  AddressRange& operator=(const AddressRange&) = delete;
  ~AddressRange();

  // On a huge page, if the range is as long as one.
  [[nodiscard]] std::byte* data() const { return start_; }

  // Gives the memory of those whole pages back.
  static void Release(std::span<std::byte> pages);
  // Backs those whole huge pages as such if the system can, and keeps their contents.
  static void MakeHuge(std::span<std::byte> pages);

 private:
  std::size_t mapped_bytes_;
  void* mapped_;
  std::byte* start_;
};

}  // namespace winnow
