#include "io/page_cache.h"

#include "base/process_memory.h"
#include "base/text.h"

namespace winnow {
namespace {

constexpr std::uint32_t kRunPagesMax = 64;
// Data keeps this share however large the index is, or it would evict its own look-ahead.
constexpr std::size_t kDataShareDivisor = 8;
// Eviction frees a little more than it must, so that it runs less often.
std::size_t SlackOf(std::size_t capacity) { return std::min<std::size_t>(capacity / 64, 64); }

}  // namespace

PageCache::PageCache(const MemoryBudget& budget, ReadQueueMaker new_queue, Options options)
    : options_(options),
      page_bytes_(std::max(kPageBytes, SystemPageBytes())),
      loader_(new_queue),
      share_(budget, [this] {
        const std::scoped_lock lock(mutex_);
        const std::size_t pages = capacity();
        ShrinkTo(pages - SlackOf(pages));
        squeezed_to_ = std::min(pages, squeezed_to_.value_or(pages));
      }) {}

Failure PageCache::Full() const {
  return Fail(ErrorCode::kNoRoom,
              "the page cache has no room: queries are using all of its {}; run fewer at once, or "
              "raise the memory budget",
              ByteSize(capacity_bytes()));
}

void PageCache::Queue::Add(Run run) {
  pages += run.pages.size();
  if (!runs.empty() && runs.back().section == run.section &&
      runs.back().pages.end == run.pages.begin && runs.back().pages.size() < kRunPagesMax) {
    runs.back().pages.end = run.pages.end;
  } else {
    runs.push_back(run);
  }
}

void PageCache::SetUsed(std::size_t pages) {
  used_ = pages;
  share_.Set(pages * page_bytes_);
}

// Whether it has taken back much of the room that others took from it.
bool PageCache::HasRegrown() {
  constexpr std::size_t kRegrownDivisor = 32;
  constexpr std::size_t kRegrownBytesMin = std::size_t{4} << 20;
  const std::scoped_lock lock(mutex_);
  const std::size_t much = std::max(capacity() / kRegrownDivisor, kRegrownBytesMin / page_bytes_);
  if (!squeezed_to_ || used_ < *squeezed_to_ + much) return false;
  squeezed_to_.reset();
  return true;
}

bool PageCache::Claim(CachedPages& section, Pages& pages, ReaderTag reader, bool may_overdraw) {
  // They have freed it, but each thread's allocator would keep its share beside the cache's pages.
  if (HasRegrown()) ReleaseFreeHeap();
  if (TryClaim(section, pages, reader, may_overdraw)) return true;
  loader_.PollAll();  // Look-ahead that nobody has waited for cannot leave until it is reaped.
  return TryClaim(section, pages, reader, may_overdraw);
}

bool PageCache::TryClaim(CachedPages& section, Pages& pages, ReaderTag reader, bool may_overdraw) {
  const std::scoped_lock lock(mutex_);
  while (!pages.empty() && !section.IsAbsent(pages.begin)) ++pages.begin;
  std::uint32_t end = pages.begin;
  while (end < pages.end && section.IsAbsent(end)) ++end;
  pages.end = end;
  if (pages.empty()) return true;

  if (const std::size_t room = capacity(); used_ + pages.size() > room) {
    const bool has_shrunk = ShrinkTo(room - std::min(room, pages.size() + SlackOf(room)));
    if (!has_shrunk && used_ + pages.size() > room && !may_overdraw) return false;
  }
  SetUsed(used_ + pages.size());
  const std::uint32_t marks = CachedPages::kLoading | std::uint32_t{reader}
                                                          << CachedPages::kTagShift;
  for (std::uint32_t page = pages.begin; page < pages.end; ++page) section.states_[page] |= marks;
  return true;
}

void PageCache::Land(CachedPages& section, Pages claimed, bool is_good) {
  if (claimed.empty()) return;
  const std::scoped_lock lock(mutex_);
  if (is_good) {
    QueuesOf(section.tier_).fresh.Add({&section, claimed});
    section.resident_ += claimed.size();
  } else {
    AddressRange::Release(section.MemoryOf(claimed));
    SetUsed(used_ - claimed.size());
  }
  for (std::uint32_t page = claimed.begin; page < claimed.end; ++page) {
    if (is_good) {
      section.states_[page] ^= CachedPages::kLoading | CachedPages::kResident;
    } else {
      section.states_[page] &= ~(CachedPages::kLoading | CachedPages::kTag);
    }
  }
}

bool PageCache::Completes(CachedPages& section) {
  const std::scoped_lock lock(mutex_);
  const std::size_t room = capacity();
  const std::size_t data = QueuesOf(Tier::kData).pages();
  const std::size_t yielding =
      section.tier_ == Tier::kIndex ? data - std::min(data, room / kDataShareDivisor) : 0;
  const std::size_t missing = section.extent().pages() - section.resident_;
  // With a margin, so that it is not made whole while eviction waits for its holders.
  if (used_ - yielding + missing + 2 * SlackOf(room) > room) return false;
  if (missing == 0) section.is_whole_ = true;
  return true;
}

bool PageCache::Sweep(Run run, Mercy mercy, Queue& survivors) {
  CachedPages& section = *run.section;
  section.is_whole_ = false;
  if (section.holds_ != 0) {
    survivors.Add(run);
    return false;
  }
  const std::uint32_t spared = CachedPages::kPins |
                               (mercy == Mercy::kNone ? 0 : CachedPages::kShared) |
                               (mercy == Mercy::kSharedAndEntries ? CachedPages::kEntry : 0);
  Pages gone{run.pages.begin, run.pages.begin};
  const auto release = [&](std::uint32_t next) {
    if (!gone.empty()) AddressRange::Release(section.MemoryOf(gone));
    section.resident_ -= gone.size();
    SetUsed(used_ - gone.size());
    gone = {next, next};
  };
  for (std::uint32_t page = run.pages.begin; page < run.pages.end; ++page) {
    std::uint32_t state = section.states_[page];
    if ((state & spared) == 0 && section.states_[page].compare_exchange_strong(state, 0)) {
      ++gone.end;
      continue;
    }
    section.states_[page] &= ~CachedPages::kShared;
    survivors.Add({&section, {page, page + 1}});
    release(page + 1);
  }
  release(0);
  return true;
}

bool PageCache::ShrinkTo(std::size_t target) {
  constexpr std::size_t kHeldRunsMax = 32;
  struct Step {
    Tier tier;
    std::size_t floor;
    Mercy mercy;
  };
  std::size_t held_runs = 0;
  for (const Step step :
       {Step{Tier::kData, capacity() / kDataShareDivisor, Mercy::kShared},
        Step{Tier::kIndex, 0, Mercy::kSharedAndEntries}, Step{Tier::kData, 0, Mercy::kNone},
        Step{Tier::kIndex, 0, Mercy::kNone}}) {
    Queues& tier = QueuesOf(step.tier);
    // In two laps every page has lost the mark that spared it in the first.
    for (std::size_t left = 2 * tier.pages();
         left != 0 && used_ > target && tier.pages() > step.floor && held_runs < kHeldRunsMax;) {
      // The last quarter of fresh pages is spared for one lap: it holds the look-ahead.
      const std::size_t spared = left > tier.pages() ? tier.pages() / 4 : 0;
      Queue& from = tier.fresh.pages > spared ? tier.fresh : tier.kept;
      const Run run = from.runs.front();
      from.runs.pop_front();
      from.pages -= run.pages.size();
      left -= std::min<std::size_t>(left, run.pages.size());
      if (!Sweep(run, step.mercy, tier.kept)) ++held_runs;
    }
    // A hold ends soon and cannot be taken again, and its holder may be the one who needs room.
    if (used_ <= target || held_runs != 0) return true;
  }
  return false;
}

void PageCache::Drop(CachedPages& section) {
  const std::scoped_lock lock(mutex_);
  if (section.resident_ == 0) return;
  Queues& tier = QueuesOf(section.tier_);
  Queue survivors;
  for (Queue* queue : {&tier.fresh, &tier.kept}) {
    std::erase_if(queue->runs, [&](Run run) {
      if (run.section != &section) return false;
      queue->pages -= run.pages.size();
      Sweep(run, Mercy::kNone, survivors);
      return true;
    });
  }
  for (const Run run : survivors.runs) tier.kept.Add(run);
}

}  // namespace winnow
