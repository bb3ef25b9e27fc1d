// What one record of the log holds: operations that take effect together. Each is stored as
//
//   u8 kind | u64 table | and by kind
//     put            u32 count | for each column, u32 id | value
//     patch          key | u32 count | for each assignment, u32 column id | value
//     delete         key
//     attach         u64 count | the files of each segment | largest key
//     create, alter  the table's definition
//     drop           nothing
//
// Columns go by id, so a record can be applied under any later schema. In a put, a flag in the id
// may say that something else stands for the value:
//
//     a body   u32 length | bytes. The row gets their position in the log
//     a quote  u8 type | u64 offset in the batch | u32 length, of bytes that a body has already
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/executor.h"
#include "store/catalog.h"
#include "store/log_reader.h"

namespace winnow {

class FileClaims;

struct Operation {
  enum class Kind : std::uint8_t {
    kPut,
    kPatch,
    kDelete,
    // Of segments with keys that no row has. All earlier batches of the table must be in the
    // manifest, and this one may put no row in it. So a manifest that has the segments also has
    // every write that would be wrong to apply again on top of them.
    kAttach,
    kCreate,
    kAlter,
    kDrop,
  };

  Kind kind = Kind::kPut;
  Table table;  // As it is once the operation is done, or was before a drop.
  // Of a patch or a delete; the largest of an attach; and the name that a table had before.
  Value key;
  Row row;
  std::vector<Assignment> assignments;
  std::vector<Segment> segments;
  std::shared_ptr<FileClaims> claims;  // On those, if a transaction has spilled them.
  bool replaces = false;               // Of a transaction's put: whether a row had its key.
  // Of a put, unless it is empty: see body_files.h. The commit fills in row[body_column].
  std::string body;
  std::size_t body_column = 0;
  // What FindInSegments() has said of the key, and of which edition of the table.
  std::optional<std::pair<std::uint64_t, SegmentRow>> known;

  [[nodiscard]] bool changes_catalog() const { return kind >= Kind::kCreate; }
  // Of a put, a patch or a delete.
  [[nodiscard]] const Value& row_key() const {
    return kind == Kind::kPut ? row[table->schema.key] : key;
  }
};

// Adds operations to a record, and seals it.
void WriteBatch(std::span<const Operation> operations, LogRecord& record);

// For each operation on a row, which segment has its key: one of `before`, or one that an earlier
// operation attaches. This is all that applying them would read, so a failed read can refuse the
// batch while it has changed nothing.
Result<std::vector<SegmentRow>> FindRows(std::span<const Operation> operations,
                                         const Snapshot& before);

// Applies the operations of one batch. One thread at a time may do so.
class BatchApplier {
 public:
  // `limits` must outlive the applier.
  BatchApplier(std::shared_ptr<const Catalog> catalog, const TailLimits& limits, Sequence sequence)
      : catalog_(std::move(catalog)), limits_(limits), sequence_(sequence) {}

  // `found` is from FindRows(). Each table's operations are one job, and if they are many the jobs
  // run side by side on `pool`, which may be null.
  Result<void> ApplyAll(std::span<const Operation> operations, std::span<const SegmentRow> found,
                        Executor* pool);
  Result<void> Apply(const Operation& operation, std::optional<SegmentRow> known = {});

  // The one that it was given, unless a table's list of parts or its definition has changed.
  [[nodiscard]] const std::shared_ptr<const Catalog>& catalog() const { return catalog_; }

 private:
  // `table` becomes its next version, if there is one.
  Result<void> ApplyToRow(const Operation& operation, SharedTable& table,
                          std::optional<SegmentRow> known) const;
  Catalog& Edit();

  std::shared_ptr<const Catalog> catalog_;
  std::shared_ptr<Catalog> edited_;  // The same as catalog_, once that is a copy.
  const TailLimits& limits_;
  Sequence sequence_;
};

// An operation as it was stored, with its table still only a number.
struct StoredOperation {
  // `in` is within `batch`.
  static StoredOperation Read(ByteReader& in, const LoggedBatch& batch);
  // For an operation on rows: under the schema that `current` has now, with its segments opened.
  Result<Operation> Resolve(const Table& current, const Shelf& shelf) &&;

  Operation::Kind kind = Operation::Kind::kPut;
  TableId table = 0;
  Table definition;
  Value key;
  std::vector<std::pair<ColumnId, Value>> values;
  std::vector<SegmentFiles> segments;
};

}  // namespace winnow
