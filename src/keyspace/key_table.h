// The table that holds one database's keys. Its columns are
//
//   key       the slot, as 6 big-endian bytes, and then the name
//   slot      48 bits of the name's hash. Rows lie in its order, so a number says where a scan is
//   expires
//   head      u8 kind | the body; or u8 kind + 128 | u32 bytes | u64 hash | u64 shape, of a body
//             in the log
//   position  of such a body
//   bytes     of it too, for adding up
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "query/cursor.h"
#include "store/body_files.h"
#include "store/write_batch.h"

namespace winnow::keyspace {

using Db = std::uint32_t;
inline constexpr Db kDatabases = 16;

inline constexpr std::size_t kSlotBytes = 6;
inline constexpr std::uint64_t kSlots = std::uint64_t{1} << (8 * kSlotBytes);
inline constexpr std::size_t kKeyNameBytesMax = kKeyBytesMax - kSlotBytes;
inline constexpr std::size_t kBodyBytesMax = kRowBytesMax;

// The numbers are stored.
enum class KeyKind : std::uint8_t { kString, kHash, kJson };

struct Key {
  KeyKind kind = KeyKind::kString;
  std::int64_t expires = kNever;
  std::string body;  // Empty until it has been read, if it has a place.
  std::optional<BodyPlace> place = {};
  // Of a hash that has a place: HashFields::shape(), so that a write of them all need not read it.
  std::uint64_t shape = 0;

  [[nodiscard]] bool is_read() const { return !place || !body.empty(); }
};

namespace key_column {
enum : std::uint8_t { kKey, kSlot, kExpires, kHead, kPosition, kBytes };
}

Table NewKeyTable(TableId id, Db db);
Db DatabaseOf(const TableDefinition& keys);

Result<void> CheckKeyName(std::string_view name);
Value StoredKeyOf(std::string_view name);
inline std::string_view NameIn(std::string_view stored_key) {
  return stored_key.substr(kSlotBytes);
}

// A large body stays in the log.
Operation PutOf(const Table& keys, Value stored_key, Key key);

// A table's live row with some key, and where its segments have that.
struct FoundRow {
  static Result<FoundRow> In(const LiveTable& table, const Value& key, Sequence at);

  std::optional<RowAddress> address;
  std::pair<std::uint64_t, SegmentRow> known;  // As in Operation.
};

Result<Key> ReadKey(const LiveTable& keys, RowAddress address, Sequence at);

struct ScanRequest {
  std::uint64_t cursor = 0;
  double share = 1;  // Of all slots.
  std::optional<Expression> filter = {};
  std::optional<KeyKind> kind = {};
};
struct ScanStep {
  std::vector<std::string> names;
  std::uint64_t cursor = 0;  // Where to go on, or 0 at the end.
};

// The keys in a stretch of slots. A key that exists all along is met once, whatever is written
// between the steps.
Result<ScanStep> ScanKeys(TableView keys, ScanRequest request, const QueryContext& context);

// Whether a column of integers is from `begin` up to `end`.
Result<Expression> InRange(std::size_t column, std::uint64_t begin, std::uint64_t end);

}  // namespace winnow::keyspace
