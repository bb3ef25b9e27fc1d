#include "io/page_loader.h"

#include <numeric>

#include "base/guarded.h"

namespace winnow {
namespace {

// Nobody is shown it: whoever needs the pages reads them again, and learns the cause.
Failure NotRead() { return Fail(Error{ErrorCode::kSystem, {}}); }

}  // namespace

// Gives how many it started, of those that are not empty.
std::size_t PageLoader::Submit(Lane& lane, CachedPages& section, std::span<const Pages> reads) {
  if (lane.queue == nullptr) {
    lane.outcomes.reserve(ReadQueue::kReadsMax);
    lane.free_tickets.resize(ReadQueue::kReadsMax);
    std::iota(lane.free_tickets.begin(), lane.free_tickets.end(), 0);
    lane.loads.resize(ReadQueue::kReadsMax);
    lane.queue = new_queue_();
  }
  const PagedExtent& extent = section.extent();
  std::vector<ReadQueue::Read> asked;
  auto ticket = lane.free_tickets.rbegin();
  for (const Pages read : reads) {
    if (read.empty() || ticket == lane.free_tickets.rend()) continue;
    lane.loads[*ticket] = {&section, read};
    asked.push_back({&extent.file().unchecked(), extent.BytesOf(read).offset,
                     section.MemoryOf(read), *ticket++});
  }
  const std::size_t started = lane.queue->Start(asked);
  lane.free_tickets.resize(lane.free_tickets.size() - started);
  return started;
}

void PageLoader::Start(CachedPages& section, std::span<Pages> reads, ReaderTag reader) {
  Lane& lane = lanes_[reader % kLanes];
  const std::scoped_lock lock(lane.mutex);
  std::size_t started =
      Guarded([&]() -> Result<std::size_t> { return Submit(lane, section, reads); }).value_or(0);
  for (Pages& read : reads) {
    if (read.empty()) continue;
    if (started != 0) {
      --started;
    } else {
      std::ignore = section.Finish(std::exchange(read, {}), NotRead());
    }
  }
  lane.changed.notify_all();
}

void PageLoader::Reap(Lane& lane, std::unique_lock<std::mutex>& lock, bool waits) {
  lane.is_reaping = true;
  lock.unlock();
  lane.outcomes.clear();
  lane.queue->Reap(waits, lane.outcomes);
  // Whoever started them has let go of the lock since.
  lock.lock();
  lock.unlock();
  for (const auto [ticket, is_whole] : lane.outcomes) {
    const Load load = lane.loads[ticket];
    std::ignore = load.section->Finish(load.pages, is_whole ? Result<void>() : NotRead());
  }
  lock.lock();
  for (const ReadQueue::Outcome& outcome : lane.outcomes) {
    lane.free_tickets.push_back(static_cast<std::uint32_t>(outcome.ticket));
  }
  lane.is_reaping = false;
  lane.changed.notify_all();
}

void PageLoader::Poll(ReaderTag reader) {
  Lane& lane = lanes_[reader % kLanes];
  std::unique_lock lock(lane.mutex);
  if (lane.may_reap()) Reap(lane, lock, false);
}

void PageLoader::PollAll() {
  for (ReaderTag reader = 0; reader < kLanes; ++reader) Poll(reader);
}

void PageLoader::AwaitWhile(ReaderTag reader, const std::function<bool()>& is_loading) {
  Lane& lane = lanes_[reader % kLanes];
  for (std::unique_lock lock(lane.mutex); is_loading();) {
    if (lane.may_reap()) {
      Reap(lane, lock, true);
    } else {
      lane.changed.wait(lock);
    }
  }
}

void PageLoader::Announce(ReaderTag reader) {
  Lane& lane = lanes_[reader % kLanes];
  const std::scoped_lock lock(lane.mutex);
  lane.changed.notify_all();
}

}  // namespace winnow
