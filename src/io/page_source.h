#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "io/checked_file.h"

namespace winnow {

// Some pages of a section, side by side.
struct Pages {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  [[nodiscard]] bool empty() const { return begin >= end; }
  [[nodiscard]] std::uint32_t size() const { return end - begin; }
};

// Tells a page that one reader uses twice from one that two readers use. Few values exist, so now
// and then two readers are taken for one.
using ReaderTag = std::uint8_t;

inline constexpr std::size_t kReadBytesMax = std::size_t{128} << 10;

// One section of a checked file, as pages of the system's size.
class PagedExtent {
 public:
  // Whether some of the section's bytes, which start on a page, make sense.
  using Test = std::function<bool(Bytes)>;

  PagedExtent(std::shared_ptr<const CheckedFile> file, std::size_t section, Test test);

  [[nodiscard]] const CheckedFile& file() const { return *file_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::uint32_t pages() const { return pages_; }
  [[nodiscard]] std::size_t page_bytes() const { return std::size_t{1} << shift_; }
  // From the start of page 0 to that of the section.
  [[nodiscard]] std::size_t lead() const { return lead_; }

  // `bytes` are of the section, and not none.
  [[nodiscard]] Pages PagesOf(Extent bytes) const {
    const std::uint64_t begin = lead_ + bytes.offset;
    return {static_cast<std::uint32_t>(begin >> shift_),
            static_cast<std::uint32_t>((begin + bytes.size - 1) >> shift_) + 1};
  }
  // Of whatever part of any bytes the section has.
  [[nodiscard]] Pages PagesWithin(Extent bytes) const {
    if (bytes.offset >= size_ || bytes.size == 0) return {};
    return PagesOf({bytes.offset, std::min(bytes.size, size_ - bytes.offset)});
  }
  // In the file.
  [[nodiscard]] Extent BytesOf(Pages pages) const;

  // `first` is where page 0 is in memory.
  Result<void> Verify(Pages pages, const std::byte* first) const;

 private:
  std::shared_ptr<const CheckedFile> file_;
  Test test_;
  unsigned shift_;
  std::size_t lead_;
  std::uint64_t start_;  // Of page 0, in the file.
  std::uint64_t size_;
  std::uint32_t pages_;
};

// The two ways in which pages come into memory, as a ReadStream drives them when some are not known
// to be there. Any thread may use one.
class PageSource {
 public:
  struct Arrival {
    std::uint64_t reads = 0;  // That nobody had started.
    std::uint64_t bytes = 0;
    bool has_waited = false;  // For those that somebody had.
  };

  explicit PageSource(const PagedExtent& extent) : extent_(extent) {}
  PageSource(const PageSource&) = delete;
  PageSource& operator=(const PageSource&) = delete;
  virtual ~PageSource() = default;

  [[nodiscard]] const PagedExtent& extent() const { return extent_; }

  // Appends a read's worth at a time of those that are neither in memory nor on their way. Says
  // whether all are in memory.
  virtual bool ListAbsent(Pages pages, std::vector<Pages>& reads) = 0;
  // Narrows each to what it has started, which may be nothing.
  virtual void Start(std::span<Pages> reads, ReaderTag reader) = 0;
  // These two are of a read that was started. It may have failed.
  virtual bool HasEnded(Pages read) = 0;
  virtual void AwaitEnd(Pages read) = 0;
  // Until they are in memory and verified. It reads what it must.
  virtual Result<void> Bring(Pages pages, ReaderTag reader, bool may_overdraw,
                             Arrival& arrival) = 0;

 protected:
  // To the last of `reads` if it follows on, and there is room.
  void AddToReads(std::uint32_t page, std::vector<Pages>& reads) const;

 private:
  const PagedExtent& extent_;
};

}  // namespace winnow
