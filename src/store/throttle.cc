#include "store/throttle.h"

#include <algorithm>

#include "store/merge_policy.h"

namespace winnow {
namespace {

// From where writers start to slow down, to where they are held.
struct Ramp {
  double start;
  double end;

  [[nodiscard]] double At(double value) const {
    return std::max((value - start) / (end - start), 0.0);
  }
};

constexpr Ramp kTails{2, 8};       // A table's, counted in full ones.
constexpr Ramp kAllTails{1, 1.5};  // Of all tables, in what they may hold unflushed.
constexpr Ramp kSegments{20, 44};  // That could be merged.

// The pace at a backlog of a half, and what a row costs beside its bytes.
constexpr double kBytesPerSecond = 32e6;
constexpr std::size_t kRowBytes = 100;
constexpr auto kDelayMax = std::chrono::seconds(1);
constexpr auto kHeldPoll = std::chrono::milliseconds(10);

}  // namespace

double Throttle::Backlog(const LiveTable& table, Sequence at) const {
  const auto limit = static_cast<double>(limits_.BytesFor(table.definition->schema));
  double tails = 0;
  std::size_t segments = 0;
  for (const Part& part : table.parts) {
    tails += static_cast<double>(part.changes->added_bytes()) / limit;
    if (part.tail != nullptr) tails += table.Fullness(part, limits_);
    if (part.segment != nullptr) ++segments;
  }
  // A table is slowed for the sake of all only as far as it has a share in their backlog.
  const double all =
      static_cast<double>(unflushed_bytes_) / static_cast<double>(unflushed_bytes_max());
  double backlog = std::max(kTails.At(tails), kAllTails.At(all) * std::min(16 * tails, 1.0));
  if (options_.merges && static_cast<double>(segments) > kSegments.start) {
    const std::size_t mergeable = MergePolicy(table, at, options_, limits_).mergeable();
    backlog = std::max(backlog, kSegments.At(static_cast<double>(mergeable)));
  }
  return backlog;
}

Result<Throttle::Wait> Throttle::Admit(std::span<const Operation> operations, std::size_t bytes,
                                       const Snapshot& newest) {
  SharedTable slowest;
  double backlog = 0;
  bool grows = false;
  std::size_t body_bytes = 0;
  std::vector<TableId> seen;
  for (const Operation& operation : operations) {
    if (operation.kind > Operation::Kind::kDelete) continue;
    grows |= operation.kind != Operation::Kind::kDelete;
    body_bytes += operation.body.size();
    if (std::ranges::find(seen, operation.table->id) != seen.end()) continue;
    SharedTable table = newest.catalog->Find(seen.emplace_back(operation.table->id));
    if (const double own = table ? Backlog(*table, newest.at) : 0; own > backlog) {
      backlog = own;
      slowest = std::move(table);
    }
  }
  if (grows) WINNOW_TRY(CheckDisk(bytes + body_bytes));
  if (backlog >= 1) {
    const std::optional<Error> cause = failure(slowest->definition->id);
    if (!cause) return Wait{kHeldPoll, true};
    if (!grows) return Wait();
    return Fail(ErrorCode::kNoRoom,
                "table '{}' takes no more rows until its backlog is written: {}",
                slowest->definition->name, cause->message);
  }
  unflushed_bytes_ += bytes;
  if (backlog == 0) return Wait();

  ++throttled_;
  const auto cost = static_cast<double>(bytes + kRowBytes * operations.size());
  const std::chrono::duration<double> wanted(cost / kBytesPerSecond * backlog / (1 - backlog));
  const auto delay = std::chrono::duration_cast<Duration>(
      std::min<std::chrono::duration<double>>(wanted, kDelayMax));
  const Duration now = runtime_.clock.Elapsed();
  const std::scoped_lock lock(mutex_);
  std::atomic<Duration>& allowed = slowest->activity->write_allowed_at;
  allowed = std::max(allowed.load(), now) + delay;
  return Wait{allowed.load() - now, false};
}

Result<void> Throttle::CheckDisk(std::size_t bytes) {
  constexpr std::uint64_t kCreditMax = std::uint64_t{1} << 20;
  const std::int64_t credit = disk_credit_ -= static_cast<std::int64_t>(bytes);
  if (credit >= 0) return {};
  disk_credit_ = 0;
  // Each byte goes to the log, and then to a segment.
  const std::uint64_t needed = options_.disk_reserve_bytes + unflushed_bytes_ + 2 * bytes;
  const Result<std::uint64_t> spare = folder_.CheckRoom(needed);
  if (!spare) return FailWithin(spare.error(), "rows are refused");
  disk_credit_ = static_cast<std::int64_t>(std::min(*spare / 2, kCreditMax));
  return {};
}

void Throttle::NoteFailure(TableId table, std::optional<Error> failure) {
  const std::scoped_lock lock(mutex_);
  failures_.erase(table);
  if (failure) failures_.emplace(table, std::move(*failure));
}

std::optional<Error> Throttle::failure(std::optional<TableId> table) const {
  const std::scoped_lock lock(mutex_);
  const auto found = table ? failures_.find(*table) : failures_.begin();
  return found == failures_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace winnow
