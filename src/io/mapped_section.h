#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "io/checked_file.h"

namespace winnow {

// One section of a checked file, mapped rather than read, so that it may be larger than memory.
// Each page is verified the first time that it is touched. Any thread may use it.
class MappedSection {
 public:
  static Result<MappedSection> Map(CheckedFile file, std::size_t section);

  // Sees the section as records of `length` values, and points into[i] at record numbers[i], which
  // must exist. The pointers are valid as long as this object is.
  template <Plain T>
  Result<void> Fetch(std::span<const std::uint32_t> numbers, std::size_t length,
                     const T** into) const {
    const std::size_t record_bytes = length * sizeof(T);
    bool verified = true;
    for (const std::uint32_t number : numbers) {
      const Pages pages = PagesOf(number, record_bytes);
      for (std::uint64_t page = pages.begin; page < pages.end; ++page) verified &= IsVerified(page);
      *into++ = reinterpret_cast<const T*>(start_ + extent_.offset + number * record_bytes);
    }
    if (verified) [[likely]]
      return {};
    return Verify(numbers, record_bytes);
  }

  // The start of those bytes of the section, which must exist and not be none. Up to eight bytes
  // after them may be loaded, but not trusted.
  Result<const std::byte*> Fetch(Extent span) const {
    const std::uint64_t begin = extent_.offset + span.offset;
    const Pages pages{begin / kPageBytes, DivideUp(begin + span.size, kPageBytes)};
    bool verified = true;
    for (std::uint64_t page = pages.begin; page < pages.end; ++page) verified &= IsVerified(page);
    if (!verified) [[unlikely]]
      WINNOW_TRY(Verify({&pages, 1}));
    return start_ + begin;
  }

  [[nodiscard]] std::uint64_t size() const { return extent_.size; }
  [[nodiscard]] Failure Damaged(std::string_view cause) const { return file_.Damaged(cause); }

 private:
  struct Pages {
    std::uint64_t begin;
    std::uint64_t end;
  };

  MappedSection(CheckedFile file, std::unique_ptr<Mapping> mapping, Extent extent);

  [[nodiscard]] Pages PagesOf(std::uint64_t number, std::size_t record_bytes) const {
    const std::uint64_t begin = extent_.offset + number * record_bytes;
    return {begin / kPageBytes, DivideUp(begin + record_bytes, kPageBytes)};
  }

  // Relaxed order is enough: the pages never change, and verifying one twice is harmless.
  [[nodiscard]] bool IsVerified(std::uint64_t page) const {
    return ((verified_[page / 64].load(std::memory_order_relaxed) >> (page % 64)) & 1) != 0;
  }
  Result<void> Verify(std::span<const std::uint32_t> numbers, std::size_t record_bytes) const;
  Result<void> Verify(std::span<const Pages> wanted) const;

  CheckedFile file_;
  std::unique_ptr<Mapping> mapping_;
  const std::byte* start_;  // Of the file.
  Extent extent_;
  mutable std::vector<std::atomic<std::uint64_t>> verified_;  // A bit for each page.
};

}  // namespace winnow
