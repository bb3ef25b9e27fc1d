#include "check/parts.h"
#include "expr/format.h"
#include "keyspace/document.h"
#include "keyspace/layout.h"
#include "keyspace/tags.h"
#include "store/keeper_access.h"

namespace winnow::check {
namespace {

using keyspace::Index;

// Reads each key of a database, and finds it in the indexes that should have it.
class DatabaseCheck {
 public:
  DatabaseCheck(const KeeperAccess& store, const Snapshot& snapshot,
                const keyspace::Database& database, std::int64_t now)
      : store_(store),
        at_(snapshot.at),
        keys_(snapshot.catalog->Find(database.keys->id)),
        now_(now) {
    for (const keyspace::SharedIndex& index : database.indexes) {
      indexes_.push_back({*index, ViewOf(snapshot.catalog->Find(index->table->id), at_)});
    }
  }

  Result<void> Run() {
    WINNOW_TRY(ForEachLiveRow(ViewOf(keys_, at_), {keyspace::key_column::kKey},
                              [&](RowAddress address, const Row& row) {
                                return CheckKey(address, keyspace::NameIn(row[0].bytes()));
                              }));
    for (const Followed& followed : indexes_) {
      if (followed.found == followed.rows.live_rows()) continue;
      return Fail(ErrorCode::kDamaged, "index {} is damaged: {} of its rows have no key",
                  QuotedExcerpt(followed.index.name), followed.rows.live_rows() - followed.found);
    }
    return {};
  }

 private:
  struct Followed {
    const Index& index;
    TableView rows;
    std::uint64_t found = 0;
  };

  Result<void> CheckKey(RowAddress address, std::string_view name) {
    WINNOW_ASSIGN(keyspace::Key key, keyspace::ReadKey(*keys_, address, at_));
    if (key.place)
      WINNOW_TRY(store_.bodies().Fetch(std::array{BodyFiles::Read{*key.place, &key.body}}));
    std::optional<keyspace::Document> document;
    const Value wanted = Value::String(std::string(name));
    for (Followed& followed : indexes_) {
      const Index& index = followed.index;
      if (index.kind != key.kind || !index.Covers(name)) continue;
      WINNOW_ASSIGN(const std::optional<RowAddress> place, followed.rows.FindKey(wanted));
      if (!place && MayLack(index, key)) continue;
      if (!place) return Disagrees(followed.rows, wanted, "is missing");
      ++followed.found;
      if (!document) document.emplace(key.kind, key.body);
      WINNOW_ASSIGN(const Row row, followed.rows.ReadRow(*place));
      if (row[*followed.rows.schema().expiry] != Value::Int(key.expires)) {
        return Disagrees(followed.rows, wanted, "expires at another time than its key");
      }
      for (const keyspace::Field& field : index.fields) {
        if (Agrees(field, document->ValueOf(field).value_or(Value()), row)) continue;
        return Disagrees(followed.rows, wanted,
                         fmt::format("differs from its key in {}", QuotedExcerpt(field.alias)));
      }
    }
    return {};
  }

  // A backfill passes over a key that has expired.
  [[nodiscard]] bool MayLack(const Index& index, const keyspace::Key& key) const {
    return index.is_filling || index.skips_old_keys || key.expires <= now_;
  }

  static bool Agrees(const keyspace::Field& field, const Value& value, const Row& row) {
    const Value& stored = row[field.column];
    // A write that only changes the sign of a zero leaves the row alone.
    if (value.type() == Type::kDouble && stored.type() == Type::kDouble)
      return value.real() == stored.real();
    return stored == value && (field.type != keyspace::FieldType::kTag ||
                               row[field.signature_column] == Value::Int(keyspace::SignatureOf(
                                                                  value.bytes(), field.separator)));
  }

  const KeeperAccess& store_;
  const Sequence at_;
  const SharedTable keys_;
  const std::int64_t now_;
  std::vector<Followed> indexes_;
};

}  // namespace

Result<void> CheckKeyspace(Store& store, Findings& findings) {
  const KeeperAccess access = store.Keep();
  const Snapshot snapshot = access.Published();
  keyspace::Layouts layouts;
  WINNOW_ASSIGN(const auto layout, layouts.Of(*snapshot.catalog));
  for (const keyspace::Database& database : layout->databases) {
    if (database.keys == nullptr) continue;
    WINNOW_TRY(findings.Take(
        DatabaseCheck(access, snapshot, database, store.runtime().clock.UnixMilliseconds()).Run()));
  }
  return {};
}

}  // namespace winnow::check
