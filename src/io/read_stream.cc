#include "io/read_stream.h"

#include <algorithm>

#include "io/mapped_pages.h"

namespace winnow {
namespace {

void SortAndMerge(std::vector<Pages>& runs) {
  std::ranges::sort(runs, {}, &Pages::begin);
  std::size_t kept = 0;
  for (const Pages run : runs) {
    if (kept != 0 && run.begin <= runs[kept - 1].end) {
      runs[kept - 1].end = std::max(runs[kept - 1].end, run.end);
    } else {
      runs[kept++] = run;
    }
  }
  runs.resize(kept);
}

}  // namespace

void ReadStream::NoteMisses(std::size_t reads) {
  const auto [concurrency, is_remembered] = options_.look_ahead;
  const std::size_t wanted = is_remembered ? std::size_t{2} * distance_ + reads : 1;
  distance_ = static_cast<std::uint32_t>(std::min<std::size_t>(wanted, concurrency));
}

// A read that was in flight during the last wait has overlapped with it.
void ReadStream::CountWait(std::uint64_t round) {
  if (round != round_) return;
  ++round_;
  ++counts.waits;
}

void ReadStream::AwaitOldest() {
  const Flight oldest = flights_.front();
  flights_.erase(flights_.begin());
  if (oldest.source->HasEnded(oldest.pages)) return;
  CountWait(oldest.round);
  oldest.source->AwaitEnd(oldest.pages);
}

void ReadStream::Start(PageSource& source, std::span<Pages> reads, Need need) {
  const auto is_out = [](const Flight& flight) { return !flight.source->HasEnded(flight.pages); };
  while (!reads.empty()) {
    flights_.erase(flights_.begin(), std::ranges::find_if(flights_, is_out));
    if (flights_.size() >= distance_) {
      if (need == Need::kGuess) return;
      AwaitOldest();
      distance_ = std::min(2 * distance_, options_.look_ahead.concurrency);
      continue;
    }
    const std::span<Pages> now = reads.first(std::min(reads.size(), distance_ - flights_.size()));
    reads = reads.subspan(now.size());
    source.Start(now, tag_.value_or(0));
    for (const Pages read : now) {
      if (read.empty()) continue;
      flights_.push_back({&source, read, round_});
      ++counts.reads;
      counts.disk_bytes += source.extent().BytesOf(read).size;
    }
    counts.depth = std::max<std::uint64_t>(counts.depth, flights_.size());
  }
}

void ReadStream::Ask(PageSource& source, std::vector<Pages>& wanted, Need need) {
  if (distance_ == 0) return;
  SortAndMerge(wanted);
  std::vector<Pages> reads;
  for (const Pages run : wanted) source.ListAbsent(run, reads);
  if (need == Need::kSure) reads.empty() ? NoteHit() : NoteMisses(reads.size());
  Start(source, reads, need);
}

bool ReadStream::Sees(MappedPages& source, Pages pages) {
  constexpr std::size_t kSightingsMax = 8;
  const auto covers = [&](Sighting seen) {
    return seen.source == &source && seen.pages.begin <= pages.begin && pages.end <= seen.pages.end;
  };
  if (std::ranges::any_of(sightings_, covers)) return true;
  const Sighting seen{&source, source.ResidentFrom(pages.begin)};
  if (!covers(seen)) return false;
  if (sightings_.size() == kSightingsMax) sightings_.erase(sightings_.begin());
  sightings_.push_back(seen);
  return true;
}

Result<void> ReadStream::Load(PageSource& source, std::vector<Pages>& wanted, const Ahead& ahead) {
  SortAndMerge(wanted);
  std::vector<Pages> reads;
  bool are_all_there = true;
  for (const Pages run : wanted) are_all_there &= source.ListAbsent(run, reads);
  if (!are_all_there && distance_ != 0) {
    NoteMisses(reads.size());
    // A read with nothing beside it is quickest made by this thread.
    if (reads.size() > 1 || ahead || is_scouting_) Start(source, reads, Need::kSure);
    if (is_scouting_) {
      has_scout_missed_ = true;
      return Fail(Error{ErrorCode::kCancelled, {}});
    }
    if (ahead) ahead();
  }
  for (const Pages run : wanted) {
    PageSource::Arrival arrival;
    const Result<void> brought =
        source.Bring(run, tag_.value_or(0), options_.may_overdraw, arrival);
    if (arrival.has_waited) {
      const auto flight = std::ranges::find_if(flights_.rbegin(), flights_.rend(), [&](Flight f) {
        return f.source == &source && f.pages.begin < run.end && run.begin < f.pages.end;
      });
      CountWait(flight == flights_.rend() ? round_ : flight->round);
    }
    round_ += arrival.reads;
    counts += {.reads = arrival.reads,
               .disk_bytes = arrival.bytes,
               .waits = arrival.reads,
               .depth = std::min<std::uint64_t>(arrival.reads, 1)};
    WINNOW_TRY(brought);
  }
  return {};
}

bool ReadStream::Scout(const std::function<void()>& read) {
  if (distance_ == 0) return false;
  const std::uint64_t bytes = counts.bytes;
  is_scouting_ = true;
  has_scout_missed_ = false;
  read();
  is_scouting_ = false;
  counts.bytes = bytes;
  return has_scout_missed_;
}

void ReadStream::Drain() {
  while (!flights_.empty()) AwaitOldest();
}

}  // namespace winnow
