#include "keyspace/key_table.h"

#include "expr/build.h"

namespace winnow::keyspace {
namespace {

// Below this, the log's own bytes would be too large a part of the files that bodies keep.
constexpr std::size_t kLoggedBodyBytesMin = 1024;
constexpr std::uint8_t kIsInLog = 0x80;

// Unset if the row is not one that PutOf() made.
std::optional<KeyKind> KindIn(std::string_view head) {
  if (head.empty()) return std::nullopt;
  const auto kind = static_cast<KeyKind>(head[0] & ~kIsInLog & 0xff);
  return kind <= KeyKind::kJson ? std::optional(kind) : std::nullopt;
}

}  // namespace

Table NewKeyTable(TableId id, Db db) {
  TableDefinition table{id, fmt::format("keys of database {}", db), {}};
  Schema& schema = table.schema;
  for (const std::string_view name : {"key", "slot", "expires", "head", "position", "bytes"}) {
    Column& column = schema.columns.emplace_back();
    column.id = ++schema.last_column_id;
    column.name = name;
  }
  schema.columns[key_column::kKey].type = schema.columns[key_column::kHead].type = Type::kString;
  schema.keeper = Keeper::kInner;
  schema.keeper_data.assign(1, static_cast<char>(db));
  schema.expiry = key_column::kExpires;
  return std::make_shared<const TableDefinition>(std::move(table));
}

Db DatabaseOf(const TableDefinition& keys) { return keys.schema.keeper_data.at(0) % kDatabases; }

Result<void> CheckKeyName(std::string_view name) {
  if (name.size() <= kKeyNameBytesMax) return {};
  return Fail(ErrorCode::kInvalidInput, "the key has {} bytes, and the limit is {}", name.size(),
              kKeyNameBytesMax);
}

Value StoredKeyOf(std::string_view name) {
  const std::array big_endian = {__builtin_bswap64(Hash(AsBytes(name)))};
  std::string key;
  key.reserve(kSlotBytes + name.size());
  key.append(AsText(AsBytes(big_endian)).substr(0, kSlotBytes)).append(name);
  return Value::String(std::move(key));
}

Operation PutOf(const Table& keys, Value stored_key, Key key) {
  using namespace key_column;
  std::int64_t slot = 0;
  for (const char byte : stored_key.bytes().substr(0, kSlotBytes)) slot = slot << 8 | (byte & 0xff);
  Operation put;
  put.table = keys;
  put.row.resize(keys->schema.columns.size());
  put.row[kKey] = std::move(stored_key);
  put.row[kSlot] = Value::Int(slot);
  put.row[kExpires] = Value::Int(key.expires);
  std::string head(1, static_cast<char>(key.kind));
  if (key.body.size() < kLoggedBodyBytesMin) {
    head += key.body;
  } else {
    head[0] = static_cast<char>(head[0] | kIsInLog);
    head.reserve(sizeof(BodyPlace));
    head += AsText(AsBytes(std::array{static_cast<std::uint32_t>(key.body.size())}));
    head += AsText(AsBytes(std::array{Hash(AsBytes(key.body)), key.shape}));
    put.row[kBytes] = Value::Int(std::ssize(key.body));
    put.body = std::move(key.body);
    put.body_column = kPosition;
  }
  put.row[kHead] = Value::String(std::move(head));
  return put;
}

Result<FoundRow> FoundRow::In(const LiveTable& table, const Value& key, Sequence at) {
  FoundRow found{{}, {table.edition, {}}};
  WINNOW_ASSIGN(found.address, table.Find(key, Hash(key), at));
  if (const Segment* segment =
          found.address ? table.parts[found.address->part].segment.get() : nullptr) {
    found.known.second = {segment->number(), found.address->row};
  }
  return found;
}

Result<Key> ReadKey(const LiveTable& keys, RowAddress address, Sequence at) {
  using namespace key_column;
  const Schema& schema = keys.definition->schema;
  const PartView part(keys.parts[address.part], at);
  ReadStream reads(schema.reading());
  Batch cell;
  const auto read = [&](std::size_t column) {
    return part.Read(schema.columns[column], {&address.row, 1}, cell, reads);
  };
  WINNOW_TRY(read(kHead));
  const std::string_view head = cell.bytes[0];
  if (!KindIn(head))
    return Fail(ErrorCode::kDamaged, "the {} are damaged: one has no type", keys.definition->name);
  Key key{*KindIn(head), kNever, {}};
  if ((head[0] & kIsInLog) == 0) {
    key.body = head.substr(1);
  } else {
    ByteReader in(AsBytes(head.substr(1)));
    key.place = {.bytes = in.Get<std::uint32_t>(), .hash = in.Get<std::uint64_t>()};
    key.shape = in.Get<std::uint64_t>();
    WINNOW_TRY(read(kPosition));
    key.place->position = cell.integers[0];
  }
  if (keys.activity->has_expiries) {
    WINNOW_TRY(read(kExpires));
    key.expires = cell.integers[0];
  }
  return key;
}

Result<Expression> InRange(std::size_t column, std::uint64_t begin, std::uint64_t end) {
  return build::Between(Expression::Input(column, Type::kInt),
                        Expression::Constant(Value::Int(static_cast<std::int64_t>(begin))),
                        Expression::Constant(Value::Int(static_cast<std::int64_t>(end - 1))));
}

Result<ScanStep> ScanKeys(TableView keys, ScanRequest request, const QueryContext& context) {
  ScanStep step;
  if (request.cursor >= kSlots) return step;
  const auto slots = static_cast<std::uint64_t>(std::min(request.share, 1.0) * kSlots) + 1;
  const std::uint64_t end = std::min(request.cursor + slots, kSlots);
  step.cursor = end % kSlots;

  std::vector<Expression> terms;
  WINNOW_ASSIGN(terms.emplace_back(), InRange(key_column::kSlot, request.cursor, end));
  if (request.filter) terms.push_back(std::move(*request.filter));
  Query query;
  WINNOW_ASSIGN(query.filter, build::And(std::move(terms)));
  query.outputs = {Expression::Input(key_column::kKey, Type::kString)};
  if (request.kind) query.outputs.push_back(Expression::Input(key_column::kHead, Type::kString));
  Reservation memory(context.memory, MemoryUse::kQueries);
  WINNOW_ASSIGN(const auto cursor, Cursor::Open(std::move(keys), std::move(query), context));
  WINNOW_TRY(cursor->ForEachRow([&](const auto& columns, std::size_t i) -> Result<void> {
    if (request.kind && KindIn(columns[1]->bytes[i]) != request.kind) return {};
    const std::string& name = step.names.emplace_back(NameIn(columns[0]->bytes[i]));
    return memory.Resize(memory.bytes() + 2 * sizeof(std::string) + name.size(),
                         "the list of keys");
  }));
  return step;
}

}  // namespace winnow::keyspace
