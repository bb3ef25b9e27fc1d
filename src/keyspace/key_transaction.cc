// A transaction's keys. What it does to whole databases is in transaction_catalog.cc.
#include "keyspace/key_transaction.h"

#include "base/text.h"
#include "keyspace/index_writer.h"

namespace winnow::keyspace {

const Key* KeyTransaction::Entry::stored() const {
  const std::optional<Key>& held = change >= Change::kExpiry ? before : key;
  return held ? &*held : nullptr;
}

Result<void> KeyTransaction::Begin(Sight sight) {
  pin_ = tools_.store.bodies().Pin();
  snapshot_ = sight == Sight::kNewest ? tools_.store.Newest() : tools_.store.Published();
  now_ = tools_.clock.UnixMilliseconds();
  draft_.base = snapshot_.at;
  draft_.revision = snapshot_.catalog->revision();
  WINNOW_ASSIGN(layout_, tools_.layouts.Of(*snapshot_.catalog));
  return {};
}

Result<void> KeyTransaction::Hold(std::size_t bytes) {
  // With its copies in the batch and in the log's record.
  constexpr std::size_t kUncountedMax = std::size_t{256} << 10;
  bytes_ += bytes;
  return bytes_ <= kUncountedMax ? Result<void>() : memory_.Resize(2 * bytes_, "the command");
}

Result<KeyTransaction::Entry*> KeyTransaction::EntryOf(Db db, std::string_view name) {
  const Table& table = layout_->databases[db].keys;
  if (table == nullptr) return nullptr;
  Entries::key_type id{table->id, StoredKeyOf(name)};
  const auto next = entries_.lower_bound(id);
  if (next != entries_.end() && next->first == id) return &next->second;

  const SharedTable keys = snapshot_.catalog->Find(table->id);
  WINNOW_ASSIGN(const FoundRow found, FoundRow::In(*keys, id.second, snapshot_.at));
  Entry entry{.key = {}, .before = {}, .known = found.known};
  if (found.address) {
    WINNOW_ASSIGN(entry.key, ReadKey(*keys, *found.address, snapshot_.at));
  }
  WINNOW_TRY(Hold(sizeof entry + name.size() + (entry.key ? entry.key->body.size() : 0)));
  return &entries_.emplace_hint(next, std::move(id), std::move(entry))->second;
}

Result<void> KeyTransaction::Fetch(std::span<Key* const> keys) {
  std::vector<BodyFiles::Read> reads;
  for (Key* key : keys) {
    if (key->is_read()) continue;
    WINNOW_TRY(Hold(key->place->bytes));
    reads.push_back({*key->place, &key->body});
  }
  return reads.empty() ? Result<void>() : tools_.store.bodies().Fetch(reads);
}

Result<const Key*> KeyTransaction::Find(Db db, std::string_view name) {
  WINNOW_ASSIGN(const Entry* entry, EntryOf(db, name));
  return Lives(entry) ? &*entry->key : nullptr;
}

Result<const Key*> KeyTransaction::Read(Db db, std::string_view name) {
  WINNOW_ASSIGN(Entry * entry, EntryOf(db, name));
  if (!Lives(entry)) return nullptr;
  WINNOW_TRY(Fetch(std::array{&*entry->key}));
  return &*entry->key;
}

Result<void> KeyTransaction::ReadAhead(Db db, std::span<const std::string_view> names) {
  constexpr std::size_t kBytesMax = std::size_t{4} << 20;
  std::vector<Key*> keys;
  std::size_t bytes = 0;
  for (const std::string_view name : names) {
    WINNOW_ASSIGN(Entry * entry, EntryOf(db, name));
    if (!Lives(entry) || entry->key->is_read()) continue;
    bytes += entry->key->place->bytes;
    if (bytes > kBytesMax) break;
    keys.push_back(&*entry->key);
  }
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return Fetch(keys);
}

void KeyTransaction::Forget() {
  if (has_writes_) return;
  draft_.reads_all = true;
  entries_.clear();
  memory_.Set(bytes_ = 0);
}

void KeyTransaction::Replace(Entry& entry, std::optional<Key> key) {
  if (entry.change < Entry::Change::kExpiry) entry.before = std::move(entry.key);
  entry.key = std::move(key);
  entry.change = Entry::Change::kBody;
}

Result<void> KeyTransaction::Put(Db db, std::string_view name, Key key) {
  WINNOW_TRY(CheckKeyName(name));
  if (key.body.size() > kBodyBytesMax) {
    return Fail(ErrorCode::kInvalidInput, "the value would have {} bytes, and the limit is {}",
                WithCommas(key.body.size()), WithCommas(kBodyBytesMax));
  }
  WINNOW_TRY(MakeTable(db));
  WINNOW_ASSIGN(Entry * entry, EntryOf(db, name));
  if (entry->change == Entry::Change::kBody && entry->key) bytes_ -= entry->key->body.size();
  WINNOW_TRY(Hold(key.body.size()));
  key.place.reset();
  const bool has_expired = key.expires <= now_;
  Replace(*entry, has_expired ? std::nullopt : std::optional(std::move(key)));
  has_writes_ = entry->is_seen = true;
  return {};
}

Result<bool> KeyTransaction::Delete(Db db, std::string_view name) {
  WINNOW_ASSIGN(Entry * entry, EntryOf(db, name));
  if (!Lives(entry)) return false;
  Replace(*entry, std::nullopt);
  return has_writes_ = entry->is_seen = true;
}

Result<bool> KeyTransaction::SetExpiry(Db db, std::string_view name, std::int64_t expires) {
  if (expires <= now_) return Delete(db, name);
  WINNOW_ASSIGN(Entry * entry, EntryOf(db, name));
  if (!Lives(entry)) return false;
  if (entry->change < Entry::Change::kExpiry) {
    entry->before = entry->key;
    entry->change =
        entry->change == Entry::Change::kMove ? Entry::Change::kBody : Entry::Change::kExpiry;
  }
  entry->key->expires = expires;
  return has_writes_ = entry->is_seen = true;
}

Result<void> KeyTransaction::Reap(Db db, std::string_view name) {
  WINNOW_ASSIGN(Entry * entry, EntryOf(db, name));
  if (entry == nullptr || !entry->key || Lives(entry)) return {};
  Replace(*entry, std::nullopt);
  has_writes_ = true;
  return {};
}

Result<void> KeyTransaction::Relocate(Db db, std::string_view name) {
  WINNOW_ASSIGN(Entry * entry, EntryOf(db, name));
  if (!Lives(entry)) return Reap(db, name);
  if (!entry->key->place || entry->change != Entry::Change::kNone) return {};
  WINNOW_TRY(Fetch(std::array{&*entry->key}));
  entry->change = Entry::Change::kMove;
  has_writes_ = true;
  return {};
}

Result<void> KeyTransaction::Backfill(Db db, std::string_view name, const Index& index) {
  WINNOW_ASSIGN(Entry * entry, EntryOf(db, name));
  if (!Lives(entry) || entry->key->kind != index.kind || !index.Covers(name)) return {};
  entry->fills.push_back(index.table->id);
  has_writes_ = true;
  return {};
}

Result<void> KeyTransaction::PrepareIndexes(const Database& database, std::string_view name,
                                            Entry& entry, KeyBatch& batch) {
  database.subscriptions.Find(name, matches_);
  if (matches_.empty()) return {};
  const bool has_new_body = entry.change == Entry::Change::kBody;
  if (!entry.fills.empty() && entry.key) WINNOW_TRY(Fetch(std::array{&*entry.key}));
  IndexWriter writer(snapshot_, name, entry.stored(), entry.key ? &*entry.key : nullptr,
                     has_new_body, batch);
  for (const std::uint32_t place : matches_) {
    const SharedIndex& index = database.indexes[place];
    const bool fills = !has_new_body && std::ranges::count(entry.fills, index->table->id) != 0;
    const std::size_t before = batch.operations.size();
    if (fills) WINNOW_TRY(writer.Fill(index));
    if (entry.change >= Entry::Change::kExpiry && batch.operations.size() == before) {
      WINNOW_TRY(writer.Write(index));
    }
  }
  return {};
}

Result<KeyBatch> KeyTransaction::Prepare(bool ends) {
  using enum Entry::Change;
  KeyBatch batch = ends ? std::move(draft_) : draft_;
  if (!has_writes_) return batch;
  for (auto& [id, entry] : entries_) {
    const SharedTable keys = snapshot_.catalog->Find(id.first);
    if (keys == nullptr) continue;
    const Db db = DatabaseOf(*keys->definition);
    const std::string_view name = NameIn(id.second.bytes());
    const bool is_written = entry.change != kNone || !entry.fills.empty();
    batch.touches.push_back({HashOf(db, name), is_written, entry.is_seen});
    if (!is_written) continue;

    // The key's own operation goes first, so that those of its indexes can quote its body.
    const std::size_t own = batch.operations.size();
    batch.operations.emplace_back();
    WINNOW_TRY(PrepareIndexes(layout_->databases[db], name, entry, batch));
    Operation& operation = batch.operations[own];
    if (entry.change == kNone) {
      batch.operations.erase(batch.operations.begin() + static_cast<std::ptrdiff_t>(own));
      continue;
    }
    if (entry.key && entry.change != kExpiry) {
      batch.bytes += entry.key->body.size();
      operation =
          PutOf(keys->definition, id.second, ends ? std::move(*entry.key) : Key(*entry.key));
    } else {
      operation.kind = entry.key ? Operation::Kind::kPatch : Operation::Kind::kDelete;
      operation.table = keys->definition;
      operation.key = id.second;
      if (entry.key)
        operation.assignments = {{key_column::kExpires, Value::Int(entry.key->expires)}};
    }
    operation.known = entry.known;
  }
  return batch;
}

}  // namespace winnow::keyspace
