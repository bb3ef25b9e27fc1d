#pragma once

#include <map>
#include <span>

#include "keyspace/key_batch.h"
#include "keyspace/layout.h"
#include "store/keeper_access.h"

namespace winnow::keyspace {

// Reads the keyspace at one snapshot and one time, with its own writes. It takes no locks, and
// Keyspace decides whether those writes may be committed. One thread at a time may use it.
//
// A failure with ErrorCode::kInvalidInput, kNotFound or kExists has changed nothing. After any
// other, it must be abandoned.
class KeyTransaction {
 public:
  // What it works with. All of it must outlive the transaction.
  struct Tools {
    KeeperAccess store;
    Layouts& layouts;
    const Clock& clock;
    const QueryContext& scans;
  };
  enum class Sight : std::uint8_t { kPublished, kNewest };

  explicit KeyTransaction(const Tools& tools)
      : tools_(tools), memory_(tools.scans.memory, MemoryUse::kQueries) {}
  Result<void> Begin(Sight sight);

  [[nodiscard]] std::int64_t now() const { return now_; }  // In Unix milliseconds.
  [[nodiscard]] Sequence sequence() const { return snapshot_.at; }
  [[nodiscard]] const Layout& layout() const { return *layout_; }
  [[nodiscard]] bool changes_catalog() const { return draft_.changes_catalog; }
  // Of the bodies that it holds.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  // Null if there is no such key, or it has expired. It is valid until the key is next written.
  // Only Read() is sure to give its body.
  Result<const Key*> Find(Db db, std::string_view name);
  Result<const Key*> Read(Db db, std::string_view name);
  // Reads the first few megabytes of these, waiting for the disk once.
  Result<void> ReadAhead(Db db, std::span<const std::string_view> names);
  // Frees the keys that it has read, unless it has written any.
  void Forget();

  Result<void> Put(Db db, std::string_view name, Key key);
  // These two say whether there was such a key. A time that has passed deletes it.
  Result<bool> Delete(Db db, std::string_view name);
  Result<bool> SetExpiry(Db db, std::string_view name, std::int64_t expires);

  // The rest of these change nothing that a client can see. They delete a key if it has expired;
  // write its body to the log again; and add it to an index that lacks it.
  Result<void> Reap(Db db, std::string_view name);
  Result<void> Relocate(Db db, std::string_view name);
  Result<void> Backfill(Db db, std::string_view name, const Index& index);

  // These two leave out what has expired. The first is unset if the database has never had a key.
  Result<std::optional<TableView>> ViewKeys(Db db);
  Result<TableView> ViewIndex(const Index& index);

  // Its indexes go too.
  Result<void> Empty(Db db);
  Result<void> Swap(Db first, Db second);
  // Unless it skips them, the keys that exist are added: at once if they are few, and else later.
  Result<void> CreateIndex(Db db, const IndexSpec& spec);
  Result<void> DropIndex(const Index& index);
  Result<void> EndBackfill(const Index& index);

  // It ends the transaction.
  Result<KeyBatch> Finish() { return Prepare(true); }

 private:
  struct Entry {
    enum class Change : std::uint8_t { kNone, kMove, kExpiry, kBody };

    [[nodiscard]] const Key* stored() const;

    std::optional<Key> key;     // Even if it has expired.
    std::optional<Key> before;  // What the snapshot has, from kExpiry on.
    std::pair<std::uint64_t, SegmentRow> known;
    Change change = Change::kNone;
    bool is_seen = false;             // By clients: the change is more than a key that had expired.
    std::vector<TableId> fills = {};  // Indexes that may lack it.
  };
  using Entries = std::map<std::pair<TableId, Value>, Entry>;

  // Null if the database has no table.
  Result<Entry*> EntryOf(Db db, std::string_view name);
  [[nodiscard]] bool Lives(const Entry* entry) const {
    return entry != nullptr && entry->key && entry->key->expires > now_;
  }
  Result<void> Fetch(std::span<Key* const> keys);
  Result<void> Hold(std::size_t bytes);
  static void Replace(Entry& entry, std::optional<Key> key);

  Result<void> ChangeCatalog(Operation::Kind kind, const Table& table);
  Result<void> UpdateLayout();
  Result<void> MakeTable(Db db);
  [[nodiscard]] std::string TableNameFor(Db db, std::string_view index, TableId id) const;
  Result<TableView> View(const Table& table);

  // With `ends`, it moves bodies into the batch.
  Result<KeyBatch> Prepare(bool ends);
  Result<void> PrepareIndexes(const Database& database, std::string_view name, Entry& entry,
                              KeyBatch& batch);

  const Tools& tools_;
  std::shared_ptr<const void> pin_;
  Snapshot snapshot_;  // With its own changes of the catalog.
  std::int64_t now_ = 0;
  std::shared_ptr<const Layout> layout_;
  Entries entries_;
  KeyBatch draft_;  // All but what comes of the entries.
  bool has_writes_ = false;
  std::size_t bytes_ = 0;
  Reservation memory_;
  std::vector<std::uint32_t> matches_;
};

}  // namespace winnow::keyspace
