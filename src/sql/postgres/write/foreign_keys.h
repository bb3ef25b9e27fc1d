#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "sql/postgres/write/target_table.h"

namespace winnow::pg {

// The tables that one statement writes, and what their foreign keys ask at its end. Actions that
// cause others join a queue, so nothing recurses. All of it is for use within Transaction::Run(),
// and a call that meets a lock can be made again.
class ForeignKeys {
 public:
  // `context` must outlive it.
  explicit ForeignKeys(Context& context)
      : context_(context), duties_(context.for_queries().memory) {}

  // The same object each time for one table.
  Result<TargetTable*> Open(SharedDefinition definition);

  [[nodiscard]] bool is_settled() const;
  // Whether anything is due that could change rows. It all comes before the checks.
  [[nodiscard]] bool has_actions() const;
  // Does the next thing that is due: one row, or one search of a table.
  Result<void> Step();

 private:
  // Keys that one index has lost in one way, by their bytes.
  using LostKeys = std::unordered_map<std::string, KeyDuties::Lost>;

  // For the rows that refer to any of them.
  struct Search {
    TargetTable* child = nullptr;
    const Reference* reference = nullptr;
    KeyAction action = KeyAction::kNoAction;
    std::shared_ptr<const LostKeys> keys = {};
  };

  Result<void> PlanSearches();
  Result<std::vector<Search>> SearchesFor(const KeyDuties::Lost& lost);
  Result<void> Start(std::deque<Search>& queue);
  Result<void> Visit(const Value& key);
  Result<void> Repoint(const TargetRow& row, const KeyDuties::Lost& lost);
  Result<void> CheckOrphan(const KeyDuties::Orphan& orphan);

  Context& context_;
  KeyDuties duties_;
  std::map<TableId, std::unique_ptr<TargetTable>> tables_;
  std::deque<Search> actions_;
  std::deque<Search> checks_;  // Of NO ACTION, which come once all actions are done.
  Search current_;
  std::deque<Value> found_;  // The engine's keys of the rows that it has yet to visit.
};

}  // namespace winnow::pg
