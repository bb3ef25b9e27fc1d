#pragma once

#include <optional>
#include <span>

#include "table/live_table.h"

namespace winnow {

// Writes to a table's rows by key, for one thread at a time. Sequence numbers must not go down.
// Writing a stretch of the log again leaves the same rows, whatever part of it they had seen.
class TableWriter {
 public:
  // `limits` must outlive the writer. One that writes a single key may be given what is `known` of
  // it, as LiveTable::Find() may.
  TableWriter(SharedTable table, const TailLimits& limits, Sequence sequence,
              std::optional<SegmentRow> known = {})
      : table_(std::move(table)), limits_(&limits), sequence_(sequence), known_(known) {}

  // The values must have passed CheckValue().
  Result<void> Put(const Row& row);
  // These two say whether there was such a row. No assignment is to the key, text or an index.
  Result<bool> Delete(const Value& key);
  Result<bool> Patch(const Value& key, std::span<const Assignment> assignments);

  // The newest version.
  [[nodiscard]] const SharedTable& table() const { return table_; }

 private:
  void NoteValue(std::size_t column, const Value& value) const;
  Result<std::optional<RowAddress>> Find(const Value& key, std::uint64_t hash);
  Result<bool> Delete(const Value& key, std::uint64_t hash);

  SharedTable table_;
  const TailLimits* limits_;
  Sequence sequence_;
  std::optional<SegmentRow> known_;
};

}  // namespace winnow
