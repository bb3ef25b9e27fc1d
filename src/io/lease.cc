#include "io/lease.h"

#include <limits>
#include <thread>

#include "io/page_cache.h"

namespace winnow {
namespace {

constexpr std::size_t kLoadedPastBytes = 8;
// One batch may pin this share of the cache, and all of a stream's look-ahead take as much.
constexpr std::size_t kBatchShareDivisor = 32;

Extent RecordExtent(std::uint32_t number, std::size_t record_bytes) {
  return {std::uint64_t{number} * record_bytes, record_bytes};
}

}  // namespace

void Lease::OpenCached() {
  cached_ = &section_.cached();
  start_ = cached_->start();
  is_whole_ = cached_->Hold();
  if (!is_whole_ && !stream_.tag_) stream_.tag_ = cached_->cache().NewReader();
}

PageSource& Lease::source() const {
  if (mapped_ != nullptr) return *mapped_;
  return *cached_;
}

bool Lease::IsKnown(Pages pages) const {
  if (mapped_ == nullptr) return cached_->AreResident(pages);
  return mapped_->AreVerified(pages) && !mapped_->is_in_doubt();
}

std::size_t Lease::batch_bytes() const {
  return cached_->cache().capacity_bytes() / kBatchShareDivisor;
}

std::size_t Lease::BatchOf(std::size_t record_bytes) const {
  if (is_whole_ || is_lasting()) return std::numeric_limits<std::uint32_t>::max();
  return std::max<std::size_t>(batch_bytes() / (record_bytes + cached_->extent().page_bytes()), 1);
}

// A stream's first chance to probe is taken, and then a few of the rest.
void Lease::Probe(std::uint32_t page) {
  constexpr std::uint32_t kChancesPerProbe = 8;
  if (stream_.distance_ == 0 || mapped_->is_in_doubt() || stream_.until_probe_-- != 0) return;
  stream_.until_probe_ = kChancesPerProbe - 1;
  mapped_->Probe(page);
}

bool Lease::MayMiss(Extent bytes, bool may_probe) {
  const Pages pages = source().extent().PagesWithin(bytes);
  if (pages.empty()) return false;
  if (mapped_ != nullptr && may_probe) Probe(pages.begin);
  return !IsKnown(pages);
}

Result<void> Lease::FetchPages(Extent bytes, bool is_entry, const Ahead& ahead) {
  if (mapped_ != nullptr) {
    const Pages pages = mapped_->extent().PagesOf(bytes);
    if (stream_.Sees(*mapped_, pages)) return mapped_->Accept(pages);
    std::vector<Pages> wanted = {pages};
    return stream_.Load(*mapped_, wanted, ahead);
  }
  pins_.push_back(cached_->extent().PagesWithin({bytes.offset, bytes.size + kLoadedPastBytes}));
  return PinFrom(pins_.size() - 1, is_entry, ahead);
}

Result<void> Lease::FetchRecords(std::span<const std::uint32_t> numbers, std::size_t record_bytes,
                                 const Ahead& ahead) {
  const PagedExtent& extent = source().extent();
  if (mapped_ == nullptr) {
    const std::size_t first = pins_.size();
    pins_.reserve(first + numbers.size());
    for (const std::uint32_t number : numbers) {
      const Pages pages = extent.PagesOf(RecordExtent(number, record_bytes));
      cached_->PrefetchState(pages.begin);
      if (pins_.size() > first && pages.begin >= pins_.back().begin &&
          pages.begin <= pins_.back().end) {
        pins_.back().end = std::max(pins_.back().end, pages.end);
      } else {
        pins_.push_back(pages);
      }
    }
    return PinFrom(first, false, ahead);
  }
  if (numbers.size() > 1) Probe(extent.PagesOf(RecordExtent(numbers[0], record_bytes)).begin);
  std::vector<Pages> wanted;
  for (const std::uint32_t number : numbers) {
    const Pages pages = extent.PagesOf(RecordExtent(number, record_bytes));
    if (!IsKnown(pages)) [[unlikely]]
      wanted.push_back(pages);
  }
  if (!wanted.empty()) return stream_.Load(*mapped_, wanted, ahead);
  stream_.NoteHit();
  return {};
}

// Pins pins_[first] and on. While it waits for room it lets go of them, so that readers who each
// have half of what they need do not wait for each other.
Result<void> Lease::PinFrom(std::size_t first, bool is_entry, const Ahead& ahead) {
  constexpr std::chrono::milliseconds kPause(1);
  const std::span<const Pages> mine = std::span(pins_).subspan(first);
  for (std::optional<std::chrono::steady_clock::time_point> deadline;;) {
    bool are_all_there = true;
    for (const Pages pages : mine) are_all_there &= cached_->Pin(pages, *stream_.tag_, is_entry);
    if (are_all_there) {
      if (mine.size() > 1) stream_.NoteHit();
      return {};
    }
    std::vector<Pages> wanted(mine.begin(), mine.end());
    Result<void> loaded = stream_.Load(*cached_, wanted, ahead);
    if (loaded || loaded.error().code != ErrorCode::kNoRoom) return loaded;
    const auto now = std::chrono::steady_clock::now();
    if (!deadline) deadline = now + cached_->cache().options().patience;
    if (now >= *deadline) return loaded;
    for (const Pages pages : mine) cached_->Unpin(pages);
    std::this_thread::sleep_for(kPause);
  }
}

const std::byte* Lease::TryFetch(Extent bytes) {
  if (is_whole_) return start_ + bytes.offset;
  const Pages pages = source().extent().PagesOf(bytes);
  if (!IsKnown(pages)) return nullptr;
  if (mapped_ == nullptr && !cached_->Pin(pins_.emplace_back(pages), *stream_.tag_, false)) {
    return nullptr;
  }
  return start_ + bytes.offset;
}

Result<void> Lease::Copy(Extent bytes, std::byte* into) {
  constexpr std::uint64_t kStepBytes = 2 * kPageBytes;  // Few enough pages never to be refused.
  Trail trail{.is_certain = true};
  for (std::uint64_t done = 0; done < bytes.size; done += kStepBytes) {
    const Extent step{bytes.offset + done, std::min(kStepBytes, bytes.size - done)};
    Follow(trail, step.offset, bytes, kStepBytes);
    WINNOW_ASSIGN(const std::byte* fetched, Fetch(step));
    std::copy_n(fetched, step.size, into + done);
    Release();
  }
  return {};
}

Result<const std::byte*> Lease::Keep(Extent bytes, Arena& copies) {
  if (is_lasting()) return Fetch(bytes);
  auto* copy = reinterpret_cast<std::byte*>(copies.Allocate(bytes.size + kLoadedPastBytes));
  std::fill_n(copy + bytes.size, kLoadedPastBytes, std::byte{0});
  WINNOW_TRY(Copy(bytes, copy));
  return copy;
}

Result<const std::byte*> Lease::KeepCopy(Extent bytes, std::vector<std::byte>& copy) {
  copy.resize(std::max(copy.size(), bytes.size + kLoadedPastBytes));
  WINNOW_TRY(Copy(bytes, copy.data()));
  return copy.data();
}

void Lease::Guess(Extent bytes) {
  const Pages pages = source().extent().PagesWithin(bytes);
  if (is_whole_ || IsKnown(pages)) return;
  std::vector<Pages> wanted = {pages};
  stream_.Ask(source(), wanted, ReadStream::Need::kGuess);
}

void Lease::Guess(std::span<const std::uint32_t> numbers, std::size_t record_bytes) {
  if (is_whole_) return;
  std::vector<Pages> wanted;
  for (const std::uint32_t number : numbers) {
    const Pages pages = source().extent().PagesWithin(RecordExtent(number, record_bytes));
    if (!IsKnown(pages)) wanted.push_back(pages);
  }
  if (!wanted.empty()) stream_.Ask(source(), wanted, ReadStream::Need::kGuess);
}

// It asks in waves of half the distance, and keeps one wave beyond the one that is being used.
void Lease::Advance(Trail& trail, std::size_t at, std::size_t count,
                    const std::function<Extent(std::size_t)>& extent_of) {
  constexpr std::size_t kFirstWaveBytes = std::size_t{32} << 10;
  constexpr std::size_t kItemBytesMin = 64;
  trail.asked = stream_.distance_ == 0 ? count : std::max(trail.asked, at);
  std::vector<Pages> wanted;
  while (trail.asked < count && trail.resume <= at) {
    const std::size_t reads = std::max<std::size_t>(stream_.distance_ / 2, 1);
    std::size_t most = reads * kReadBytesMax;
    if (cached_ != nullptr) {
      const std::size_t shares =
          2 * kBatchShareDivisor * std::max<std::size_t>(stream_.trails_.size(), 1);
      most = std::min(most, cached_->cache().capacity_bytes() / shares);
    }
    trail.wave_bytes =
        trail.is_certain ? most : std::min(most, std::max(2 * trail.wave_bytes, kFirstWaveBytes));
    trail.resume = trail.asked;
    wanted.clear();
    Pages last;
    std::size_t bytes = 0;
    do {
      const Extent item = extent_of(trail.asked++);
      bytes += std::max<std::size_t>(item.size, kItemBytesMin);
      const Pages pages = source().extent().PagesWithin(item);
      if (pages.empty()) continue;
      last = pages;
      if (IsKnown(pages)) continue;
      if (!wanted.empty() && pages.begin >= wanted.back().begin &&
          pages.begin <= wanted.back().end) {
        wanted.back().end = std::max(wanted.back().end, pages.end);
      } else {
        wanted.push_back(pages);
        bytes += source().extent().page_bytes();
      }
    } while (trail.asked < count && bytes < trail.wave_bytes && wanted.size() < reads);
    if (wanted.empty() && mapped_ != nullptr && !last.empty()) Probe(last.begin);
    stream_.Ask(source(), wanted, ReadStream::Need::kSure);
  }
  if (trail.asked == count) trail.resume = count;
}

// Says whether there was anything to bring.
Result<bool> Lease::Fill(std::size_t bytes) {
  std::vector<Pages> wanted = {cached_->NextToFill(bytes)};
  if (wanted[0].empty()) return false;
  WINNOW_TRY(stream_.Load(*cached_, wanted, {}));
  return true;
}

Result<bool> Lease::Prewarm(const Section& section, ReadStream& stream, const StopSignal& stop) {
  constexpr std::uint64_t kStepBytes = 4 * kHugePageBytes;
  Lease lease(section, stream);
  if (lease.is_lasting()) {
    Trail trail{.is_certain = true};
    for (std::uint64_t at = 0; at < section.size(); at += kReadBytesMax) {
      WINNOW_TRY(stop.Check());
      lease.Follow(trail, at, {0, section.size()}, kReadBytesMax);
      WINNOW_TRY(lease.Fetch({at, std::min<std::uint64_t>(kReadBytesMax, section.size() - at)}));
    }
    return true;
  }
  // Twice round, since it may start anywhere. It does not chase what others evict.
  for (std::uint64_t left = 2 * DivideUp(section.size(), kStepBytes) + 2; left != 0; --left) {
    WINNOW_TRY(stop.Check());
    WINNOW_ASSIGN(const bool has_brought, lease.Fill(kStepBytes));
    if (!has_brought) break;
  }
  return lease.cached_->is_whole() || section.size() == 0;
}

// A failure is left for the query that needs those pages.
void Lease::WarmSome(const Section& section, ReadStream& stream) {
  const CachedPages& pages = section.cached();
  if (pages.is_whole() || !pages.is_popular()) return;
  std::ignore = Lease(section, stream).Fill(kHugePageBytes);
}

}  // namespace winnow
