#pragma once

#include <array>
#include <map>
#include <mutex>

#include "keyspace/index.h"
#include "keyspace/prefix_trie.h"

namespace winnow::keyspace {

struct Database {
  // Null if there is none.
  [[nodiscard]] SharedIndex FindIndex(std::string_view name) const;

  Table keys;                        // Null until something is written to it.
  std::vector<SharedIndex> indexes;  // The oldest first.
  PrefixTrie subscriptions;          // To places in `indexes`.
};

// What one revision of the catalog holds of the keyspace. Immutable once shared.
struct Layout {
  std::array<Database, kDatabases> databases;
  std::size_t indexes = 0;
};

// Makes layouts, and remembers the latest. Any thread may use it.
class Layouts {
 public:
  Result<std::shared_ptr<const Layout>> Of(const Catalog& committed);
  // Of a catalog that is private to a transaction.
  Result<std::shared_ptr<const Layout>> OfEdited(const Catalog& catalog);

 private:
  // These need mutex_.
  Result<std::shared_ptr<const Layout>> Make(const Catalog& catalog);
  Result<SharedIndex> IndexOf(const Table& table);

  struct Known {
    std::weak_ptr<const Index> index;
    std::weak_ptr<IndexCounters> counters;
  };

  std::mutex mutex_;
  std::map<std::uint64_t, std::shared_ptr<const Layout>> latest_;  // By revision.
  std::map<TableId, Known> known_;
};

}  // namespace winnow::keyspace
