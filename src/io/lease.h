#pragma once

#include <span>
#include <vector>

#include "base/arena.h"
#include "base/stop_signal.h"
#include "io/read_stream.h"
#include "io/section.h"

namespace winnow {

// Access to a section's bytes, for a short while. What has been fetched is verified, and stays at
// start() plus its offset until Release() or the lease's end. Up to eight bytes after a fetched
// extent may be loaded, but not trusted. One thread at a time may use it.
class Lease {
 public:
  using Ahead = ReadStream::Ahead;

  // Both must outlive it.
  Lease(const Section& section, ReadStream& stream)
      : section_(section), stream_(stream), mapped_(section.MappedFor(stream.options())) {
    if (mapped_ != nullptr) {
      start_ = mapped_->start();
    } else {
      OpenCached();
    }
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    if (is_whole_) cached_->Unhold();
    Release();
  }

  [[nodiscard]] const Section& section() const { return section_; }
  [[nodiscard]] ReadStream& stream() const { return stream_; }
  [[nodiscard]] const std::byte* start() const { return start_; }
  // Whether every byte is there without a fetch.
  [[nodiscard]] bool is_whole() const { return is_whole_; }
  // Whether fetched bytes stay for as long as the section does.
  [[nodiscard]] bool is_lasting() const { return mapped_ != nullptr; }
  // Whether so many bytes may be fetched between releases, and leave room for others.
  [[nodiscard]] bool Allows(std::size_t bytes) const {
    return is_whole_ || is_lasting() || bytes <= batch_bytes();
  }
  // How many records to fetch between releases, so as to leave room for others. At least one.
  [[nodiscard]] std::size_t BatchOf(std::size_t record_bytes) const;

  // `bytes` must exist.
  Result<const std::byte*> Fetch(Extent bytes) {
    if (bytes.size != 0 && !is_whole_ && (mapped_ == nullptr || !IsTrusted(bytes))) [[unlikely]]
      WINNOW_TRY(FetchPages(bytes, false, {}));
    return start_ + bytes.offset;
  }
  // An entry is where many searches start: its pages are the last to leave the cache.
  Result<void> Fetch(Extent bytes, bool is_entry, const Ahead& ahead) {
    return is_whole_ ? Result<void>() : FetchPages(bytes, is_entry, ahead);
  }
  // Sees the section as records of one size.
  Result<void> Fetch(std::span<const std::uint32_t> numbers, std::size_t record_bytes,
                     const Ahead& ahead = {}) {
    return is_whole_ || numbers.empty() ? Result<void>()
                                        : FetchRecords(numbers, record_bytes, ahead);
  }
  // Null unless that needs no read.
  const std::byte* TryFetch(Extent bytes);
  void Release() {
    for (const Pages pages : pins_) cached_->Unpin(pages);
    pins_.clear();
  }

  // These three release the lease, and take bytes of any length. The last two copy only if the
  // bytes would not last, and then leave the eight bytes after them too.
  Result<void> Copy(Extent bytes, std::byte* into);
  Result<const std::byte*> Keep(Extent bytes, Arena& copies);
  Result<const std::byte*> Keep(Extent bytes, std::vector<std::byte>& copy) {
    return is_lasting() ? Fetch(bytes) : KeepCopy(bytes, copy);
  }

  // Hints change no answer, and may name bytes that do not exist. A guess is dropped if the stream
  // has enough in flight.
  void Guess(Extent bytes);
  void Guess(std::span<const std::uint32_t> numbers, std::size_t record_bytes);
  // Item `at` of `count` is about to be fetched, and extent_of(i) has the bytes of any.
  template <class ExtentOf>
  void Follow(Trail& trail, std::size_t at, std::size_t count, const ExtentOf& extent_of) {
    if (is_whole_) return;
    if (!trail.is_certain) {
      if (!GoesOn(trail, at)) return;
    } else if (trail.asked == 0 && (count == 1 || !MayMiss(extent_of(at), at == 0))) {
      return;
    }
    if (at >= trail.resume) Advance(trail, at, count, std::cref(extent_of));
  }
  // The same for a consumer who is at `offset`, and may go on through `list`.
  void Follow(Trail& trail, std::uint64_t offset, Extent list, std::uint64_t item_bytes) {
    Follow(trail, (offset - list.offset) / item_bytes, DivideUp(list.size, item_bytes),
           [=](std::size_t i) {
             return Extent{list.offset + i * item_bytes,
                           std::min(item_bytes, list.size - i * item_bytes)};
           });
  }

  // Brings in all of a section, unless the page cache is to hold it and cannot. Says whether it
  // did.
  static Result<bool> Prewarm(const Section& section, ReadStream& stream, const StopSignal& stop);
  // Brings in a little more of an index that is much used, if all of it will fit.
  static void WarmSome(const Section& section, ReadStream& stream);

 private:
  // Doubt costs a system call, but a fault on a page that has gone reads many around it.
  [[nodiscard]] bool IsTrusted(Extent bytes) const {
    return mapped_->AreVerified(mapped_->extent().PagesOf(bytes)) && !mapped_->is_in_doubt();
  }
  static bool GoesOn(Trail& trail, std::size_t at) {
    constexpr std::size_t kSkippedItemsMax = 32;  // As when threads take turns.
    if (trail.used == at + 1) return false;
    if (trail.used == 0 || at < trail.used ||
        at > std::max(trail.used, trail.asked) + kSkippedItemsMax) {
      trail = {.used = at + 1};
      return false;
    }
    trail.used = at + 1;
    return true;
  }

  [[nodiscard]] std::size_t batch_bytes() const;
  [[nodiscard]] PageSource& source() const;
  [[nodiscard]] bool IsKnown(Pages pages) const;
  void OpenCached();
  bool MayMiss(Extent bytes, bool may_probe);
  void Probe(std::uint32_t page);
  Result<void> FetchPages(Extent bytes, bool is_entry, const Ahead& ahead);
  Result<void> FetchRecords(std::span<const std::uint32_t> numbers, std::size_t record_bytes,
                            const Ahead& ahead);
  Result<void> PinFrom(std::size_t first, bool is_entry, const Ahead& ahead);
  Result<const std::byte*> KeepCopy(Extent bytes, std::vector<std::byte>& copy);
  void Advance(Trail& trail, std::size_t at, std::size_t count,
               const std::function<Extent(std::size_t)>& extent_of);
  Result<bool> Fill(std::size_t bytes);

  const Section& section_;
  ReadStream& stream_;
  MappedPages* const mapped_;  // One of these two is null.
  CachedPages* cached_ = nullptr;
  const std::byte* start_ = nullptr;
  bool is_whole_ = false;
  std::vector<Pages> pins_;
};

}  // namespace winnow
