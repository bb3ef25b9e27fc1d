#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "table/part.h"
#include "table/schema.h"

namespace winnow {

// A part at one moment. Any thread may use it.
class PartView {
 public:
  // `part` must outlive the view.
  PartView(const Part& part, Sequence at);

  // Also leaves out the rows that `own` has deleted by `at`: those that a transaction has replaced.
  void Hide(const Changes& own, Sequence at);

  [[nodiscard]] const Part& part() const { return *part_; }
  [[nodiscard]] const Segment* segment() const { return part_->segment.get(); }
  // Deleted ones included.
  [[nodiscard]] std::uint32_t rows() const { return rows_; }
  [[nodiscard]] std::uint32_t live_rows() const { return live_rows_; }
  [[nodiscard]] std::uint32_t blocks() const { return (rows_ + kBlockRows - 1) / kBlockRows; }

  // A bit for each row of the block that is not deleted. It is a prefix of `room`.
  Words LiveMask(std::uint32_t block, std::span<std::uint64_t, kBlockWords> room) const;
  void KeepLive(std::vector<std::uint32_t>& rows) const;
  // The live row with that key. `hash` is Hash(key).
  Result<std::optional<std::uint32_t>> FindKey(const Value& key, std::uint64_t hash,
                                               ReadStream& reads) const;

  // Of the live rows that are not NULL there. It reads no value but those that are patched.
  Result<std::uint64_t> CountValues(const Column& column, ReadStream& reads) const;

  // With patches. Bytes point into the part, into `column` or into the batch's arena.
  Result<void> Read(const Column& column, std::span<const std::uint32_t> rows, Batch& into,
                    ReadStream& reads) const;
  // For reading a column as it is encoded, unless this is a tail or the segment lacks it. The
  // reader knows nothing of deletes and patches.
  [[nodiscard]] std::optional<StripeReader> FindStripe(ColumnId column, std::uint32_t block,
                                                       ReadStream& reads) const;
  // Adds each row from `begin` to `end` that may have a patch in that column. `rows` ascend, and
  // still do afterwards.
  void ListPatched(ColumnId column, std::uint32_t begin, std::uint32_t end,
                   std::vector<std::uint32_t>& rows) const;
  void ApplyPatches(ColumnId column, std::span<const std::uint32_t> rows, Batch& values) const {
    part_->changes->ApplyPatches(at_, column, rows, values);
  }

 private:
  // Clears the bits of a block's rows that were NULL before any patch.
  Result<void> RemoveNulls(const Column& column, std::uint32_t block, Words mask,
                           ReadStream& reads) const;

  const Part* part_;
  Sequence at_;
  std::uint32_t rows_;
  std::uint32_t live_rows_;
  const Changes* own_ = nullptr;
  Sequence own_at_ = 0;
};

struct RowAddress {
  std::uint32_t part;  // Its place in a TableView.
  std::uint32_t row;
};

// A table at one moment. It stays readable whatever happens to the table afterwards. No two live
// rows have the same key.
struct TableView {
  Table definition;
  std::vector<PartView> parts;
  std::vector<std::shared_ptr<const void>> pins;  // What those point into.
  LookAhead look_ahead = {};
  std::optional<std::int64_t> expired_by = {};  // See Schema::expiry. Unset if no row has expired.
  // Counts vector searches of several parts, which merges and graphs would speed up. May be null.
  std::atomic<std::uint32_t>* searches = nullptr;

  [[nodiscard]] const Schema& schema() const { return definition->schema; }
  [[nodiscard]] std::uint64_t live_rows() const;
  [[nodiscard]] ReadOptions reading() const { return schema().reading(look_ahead); }

  Result<std::optional<RowAddress>> FindKey(const Value& key) const;
  Result<std::optional<RowAddress>> FindKey(const Value& key, const PartStreams& reads) const;
  Result<Row> ReadRow(RowAddress address) const;
};

// Reads one column of rows that lie in several parts. One for each thread.
class ColumnGatherer {
 public:
  Result<void> Read(const TableView& table, const Column& column, std::span<const RowAddress> rows,
                    Batch& into, const PartStreams& reads);

 private:
  std::vector<std::uint32_t> rows_;
  std::vector<std::uint32_t> places_;
  std::vector<bool> done_;
  Batch values_;
};

}  // namespace winnow
