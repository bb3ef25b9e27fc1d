#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "expr/value.h"
#include "io/read_options.h"
#include "table/vector_index.h"
#include "text/analyzer_options.h"

namespace winnow {

inline constexpr std::size_t kNameBytesMax = 64;
// Room for a door to qualify a name, and to escape what it holds.
inline constexpr std::size_t kStoredNameBytesMax = 512;
inline constexpr std::size_t kColumnsMax = 1024;
inline constexpr std::size_t kKeyBytesMax = std::size_t{64} << 10;
inline constexpr std::size_t kRowBytesMax = std::size_t{256} << 20;

// Never reused within a table, so stored rows outlive any change of the schema. 0: not yet given.
using ColumnId = std::uint32_t;
inline constexpr ColumnId kColumnIdsMax = ColumnId{1} << 30;  // Higher bits are flags.
// Never reused within a data folder. A table that is emptied gets a new one.
using TableId = std::uint64_t;

// It changes no answer. Keys, text and indexed vectors lie apart from the rows under either.
enum class Layout : std::uint8_t { kColumnar, kRowwise };

// What a door wants to remember of a declaration. The engine only stores it.
using Notes = std::map<std::string, std::string, std::less<>>;
void WriteNotes(const Notes& notes, ByteWriter& out);
Notes ReadNotes(ByteReader& in);

struct Column {
  ColumnId id = 0;
  std::string name;
  Type type = Type::kInt;
  // Of an integer, and of each member of a set.
  std::int64_t least = std::numeric_limits<std::int64_t>::min();
  std::int64_t most = std::numeric_limits<std::int64_t>::max();
  bool nullable = true;
  bool is_text = false;          // A string that is a document rather than an attribute.
  bool is_inner = false;         // Its keeper's bookkeeping, and shown only on request.
  Value fill;                    // What the rows hold that are older than the column.
  std::optional<Layout> layout;  // Unset: the table's.
  // A vector column with one has that many values in each row, or NULL, and can be searched.
  std::optional<VectorIndex> index;
  // A string column with one is a text field: its words are indexed.
  std::optional<AnalyzerOptions> analyzer;
  Notes notes;

  // Whether a new value can be laid over a row that stays where it is.
  [[nodiscard]] bool takes_patches() const {
    return type != Type::kVector && !is_text && !analyzer;
  }
};

// Where the key of a row comes from, if the row gives NULL for it.
enum class KeySource : std::uint8_t {
  kNone,
  kSerial,  // One more than the largest so far, from 0.
  kClock,   // Large and rising, so that it stays clear of the keys that users pick. 0 counts as
            // NULL.
};

// Who writes a table. Only the first and the last are open to transactions.
enum class Keeper : std::uint8_t {
  kUsers,
  kIndex,  // Derived from other data, and read like any table.
  kInner,  // Known by its id alone.
  kSql,    // What SQL keeps beside users' tables, such as a unique index. No door lists it.
};

// In a column of expiry times.
inline constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();

// A value for each column of a schema, in its order.
using Row = std::vector<Value>;

struct Schema {
  std::vector<Column> columns;
  std::size_t key = 0;  // In `columns`: an integer or a string.
  KeySource key_source = KeySource::kNone;
  Layout layout = Layout::kColumnar;
  std::optional<std::uint64_t> tail_bytes_max;  // Unset: the store's.
  std::optional<Access> access;                 // Likewise.
  Keeper keeper = Keeper::kUsers;
  std::string keeper_data;  // The engine only stores it.
  // In `columns`: the Unix millisecond from which queries leave a row out. It is never NULL.
  std::optional<std::size_t> expiry;
  ColumnId last_column_id = 0;
  Notes notes;

  [[nodiscard]] const Column& key_column() const { return columns[key]; }
  [[nodiscard]] ReadOptions background_reading() const {
    ReadOptions options = reading();
    options.may_overdraw = true;
    return options;
  }
  [[nodiscard]] ReadOptions reading(LookAhead look_ahead = {}) const {
    return {access, look_ahead};
  }
  // Places in `columns`.
  [[nodiscard]] std::optional<std::size_t> Find(std::string_view name) const;
  [[nodiscard]] std::optional<std::size_t> Find(ColumnId id) const;

  // Stored member by member, as is a column. What is optional follows a flag.
  void Write(ByteWriter& out) const;
  static Schema Read(ByteReader& in);
};

// A table at one point in its history. Immutable once shared.
struct TableDefinition {
  TableId id = 0;
  std::string name;
  Schema schema;

  void Write(ByteWriter& out) const;
  static std::shared_ptr<const TableDefinition> Read(ByteReader& in);
};

using Table = std::shared_ptr<const TableDefinition>;

// The places of the columns that have an analyzer.
std::vector<std::size_t> TextFields(const Schema& schema);
bool HasIndexedVectors(const Schema& schema);
// For those who know a table only as ids and vectors. Fails unless it has an integer key and just
// one indexed column.
Result<std::size_t> FindSoleVectorColumn(const Schema& schema);

// `what` is "table" or "column".
Result<void> CheckName(std::string_view what, std::string_view name,
                       std::size_t bytes_max = kNameBytesMax);
inline Result<void> CheckStoredName(std::string_view what, std::string_view name) {
  return CheckName(what, name, kStoredNameBytesMax);
}

// Fails, naming the column, if a limit is passed or the parts contradict each other.
Result<void> CheckSchema(const Schema& schema);
// Fails unless every row of `before` is also a row of `after`. Columns may be added, dropped,
// renamed, moved and widened, and a VectorIndex may change as it describes.
Result<void> CheckChange(const Schema& before, const Schema& after);

// Fails, naming the column, unless it can hold `value` as it is. Floats must be finite.
Result<void> CheckValue(const Column& column, const Value& value);
// For stored values: as much of that as keeps their readers within their bytes.
bool HasShapeOf(const Column& column, const Value& value);

}  // namespace winnow
