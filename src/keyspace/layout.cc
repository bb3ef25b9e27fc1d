#include "keyspace/layout.h"

#include <algorithm>

namespace winnow::keyspace {

SharedIndex Database::FindIndex(std::string_view name) const {
  const auto found = std::ranges::find(indexes, name, &Index::name);
  return found == indexes.end() ? nullptr : *found;
}

Result<std::shared_ptr<const Layout>> Layouts::Of(const Catalog& committed) {
  constexpr std::size_t kKeptMax = 3;  // Readers may be a little behind the writers.
  const std::scoped_lock lock(mutex_);
  if (const auto found = latest_.find(committed.revision()); found != latest_.end()) {
    return found->second;
  }
  WINNOW_ASSIGN(std::shared_ptr<const Layout> layout, Make(committed));
  latest_[committed.revision()] = layout;
  if (latest_.size() > kKeptMax) latest_.erase(latest_.begin());
  return layout;
}

Result<std::shared_ptr<const Layout>> Layouts::OfEdited(const Catalog& catalog) {
  const std::scoped_lock lock(mutex_);
  return Make(catalog);
}

Result<SharedIndex> Layouts::IndexOf(const Table& table) {
  Known& known = known_[table->id];
  if (SharedIndex index = known.index.lock(); index && index->table == table) return index;
  WINNOW_ASSIGN(Index parsed, Index::Of(table));
  parsed.counters = known.counters.lock();
  if (parsed.counters == nullptr) parsed.counters = std::make_shared<IndexCounters>();
  auto index = std::make_shared<const Index>(std::move(parsed));
  known = {index, index->counters};
  return index;
}

// An index is younger than the table of its keys, and so comes after it.
Result<std::shared_ptr<const Layout>> Layouts::Make(const Catalog& catalog) {
  std::erase_if(known_, [](const auto& entry) { return entry.second.counters.expired(); });
  auto layout = std::make_shared<Layout>();
  for (const auto& [id, live] : catalog.tables()) {
    const Table& table = live->definition;
    if (table->schema.keeper == Keeper::kInner) layout->databases[DatabaseOf(*table)].keys = table;
    if (table->schema.keeper != Keeper::kIndex) continue;
    WINNOW_ASSIGN(SharedIndex index, IndexOf(table));
    const SharedTable keys = catalog.Find(index->keys);
    if (keys == nullptr) return Fail(ErrorCode::kDamaged, "index '{}' has no keys", table->name);
    Database& database = layout->databases[DatabaseOf(*keys->definition)];
    for (const std::string& prefix : index->prefixes) {
      database.subscriptions.Add(prefix, static_cast<std::uint32_t>(database.indexes.size()));
    }
    database.indexes.push_back(std::move(index));
    ++layout->indexes;
  }
  return layout;
}

}  // namespace winnow::keyspace
