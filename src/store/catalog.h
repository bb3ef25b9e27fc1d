#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "table/live_table.h"

namespace winnow {

// The tables of a data folder. Immutable once shared.
class Catalog {
 public:
  // Null if there is none.
  [[nodiscard]] SharedTable Find(TableId id) const;
  [[nodiscard]] SharedTable Find(std::string_view name) const;
  [[nodiscard]] const std::map<TableId, SharedTable>& tables() const { return by_id_; }
  [[nodiscard]] std::vector<Table> Definitions() const;  // Of those that have a name, by name.
  [[nodiscard]] TableId last_id() const { return last_id_; }

  // Of two catalogs of one open store, those with the same have the same definitions.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }

  // Adds it, or replaces the one with its id.
  void Set(SharedTable table);
  void Remove(TableId id);
  void NoteId(TableId id) { last_id_ = std::max(last_id_, id); }

  // The error for a name that is not here, which lists some that are.
  [[nodiscard]] Failure NoSuchTable(std::string_view name) const;

 private:
  std::map<TableId, SharedTable> by_id_;
  std::map<std::string, TableId, std::less<>> by_name_;
  TableId last_id_ = 0;  // Dropped tables count.
  std::uint64_t revision_ = 0;
};

// Every table at one moment.
struct Snapshot {
  std::shared_ptr<const Catalog> catalog;
  Sequence at = 0;
};

}  // namespace winnow
