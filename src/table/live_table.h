#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "base/cpu_time.h"
#include "table/table_view.h"

namespace winnow {

struct Assignment {
  std::size_t column;  // In the schema.
  Value value;
};

// What all the versions of a table share. Any thread may use it.
struct TableActivity {
  std::atomic<std::int64_t> next_serial = 0;  // Above every integer key so far, if any is.
  std::atomic<Sequence> created = 0;          // Unless that is in the manifest.
  std::atomic<bool> flushing = false;
  std::atomic<Sequence> last_write = 0;      // To its rows.
  std::atomic<Duration> write_allowed_at{};  // By Clock::Elapsed(): how writers are paced.
  std::atomic<bool> catching_up = false;     // A call of LiveTable::EncodeTail() is on its way.
  std::atomic<bool> has_expiries = false;    // Some row may have a time other than kNever.
  std::atomic<std::uint32_t> searches = 0;   // See TableView::searches.
  CpuAccount cpu;  // Of writing to it since the store was opened, by column.

  void NoteKey(std::int64_t key);
};

// When a tail takes no more rows, and what pays for it.
struct TailLimits {
  MemoryBudget memory;
  std::size_t bytes_max;  // Unless the table names its own.

  // Of its rows.
  [[nodiscard]] std::size_t BytesFor(const Schema& schema) const;
  // Of those with their codes and words, which may be several times as large.
  [[nodiscard]] std::size_t memory_max() const { return memory.limit() / 16; }
};

// Where a table's segments have the live row of some key.
struct SegmentRow {
  static constexpr std::uint64_t kNowhere = 0;

  std::uint64_t segment = kNowhere;  // Its number.
  std::uint32_t row = 0;
};

// One version of a table's list of parts. Immutable once shared, though the tails and changes that
// it points at grow: rows are written without making a new version, except to start a new tail.
struct LiveTable {
  Table definition;
  std::vector<Part> parts;    // Segments, oldest first, and then tails, likewise.
  bool tail_open = false;     // Whether the last part is a tail that takes more rows.
  std::uint64_t edition = 0;  // Two versions with the same have the same segments.
  std::shared_ptr<TableActivity> activity = std::make_shared<TableActivity>();

  // After the other segments.
  Part& AddSegment(Segment segment, std::shared_ptr<Changes> changes);
  // The live row with that key. `hash` is Hash(key). Given what FindInSegments() found of it,
  // before or at `at` and among the same segments, it reads nothing and cannot fail.
  Result<std::optional<RowAddress>> Find(const Value& key, std::uint64_t hash, Sequence at,
                                         std::optional<SegmentRow> known = {}) const;
  Result<SegmentRow> FindInSegments(const Value& key, std::uint64_t hash, Sequence at) const;

  // The codebooks of an indexed column that new rows should try: the largest segment's, and then
  // the newest one's, among those of its metric.
  [[nodiscard]] std::vector<SharedCodebook> Codebooks(ColumnId column) const;
  // Gives the open tail codes under the newest codebooks, unless it has those.
  void RefreshTailCodes(const MemoryBudget& memory);
  // Brings those and the tails' words up to date, unless another thread is at it.
  void EncodeTail() const;
  [[nodiscard]] bool has_tail_to_encode() const;

  // The memory of the tails, and of changes that are in no generation.
  [[nodiscard]] std::size_t unflushed_bytes() const;
  // That, with the tails' codes and words.
  [[nodiscard]] std::size_t unflushed_memory() const;
  // How full a tail is: it is closed at 1.
  [[nodiscard]] double Fullness(const Part& part, const TailLimits& limits) const;
  [[nodiscard]] bool has_closed_tail() const;
  // A large batch leaves it so.
  [[nodiscard]] bool HasFullOpenTail(const TailLimits& limits) const;
};

using SharedTable = std::shared_ptr<const LiveTable>;

// Given the Unix millisecond, queries of it leave out what has expired by then.
TableView ViewOf(const SharedTable& table, Sequence at, std::optional<std::int64_t> now = {});

}  // namespace winnow
