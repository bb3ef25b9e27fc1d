// What a statement is bound and run with.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "query/cursor.h"
#include "sql/engine_state.h"
#include "sql/meta.h"
#include "sql/syntax.h"
#include "sql/variables.h"
#include "store/store.h"

namespace winnow::sql {

// What Manticore calls its one database.
inline constexpr std::string_view kDatabase = "Manticore";

// What a session remembers from one statement to the next, but for its transaction.
struct SessionMemory {
  Variables variables;
  std::string database{kDatabase};
  std::string last_insert_ids;
  std::vector<std::string> warnings;
  Meta meta;
};

struct Context {
  SqlEngine::State& engine;
  SessionHandle& handle;
  SessionMemory& session;
  const Statement& statement;
  std::span<const Value> parameters;  // If there are none, each is NULL.
  Transaction* transaction;           // Or null.
  std::int64_t now;                   // Unix seconds.
  std::uint64_t seed;

  [[nodiscard]] Store& store() const { return engine.store; }
  [[nodiscard]] const Limits& limits() const { return store().options().limits; }
  [[nodiscard]] const Clock& clock() const { return store().runtime().clock; }
  [[nodiscard]] QueryContext for_queries() const {
    return QueryContext::Of(store(), engine.searchers, handle.stop(), handle.memory());
  }
  void Warn(std::string message) const;

  // These see the transaction's own changes. A table that has just that name is preferred to one
  // whose name differs in case, as an imported table's may.
  [[nodiscard]] std::vector<Table> Tables() const;
  [[nodiscard]] Table FindTable(std::string_view name) const;  // Or null.
  [[nodiscard]] Result<std::string> TableName(std::string_view name) const;
  [[nodiscard]] Result<TableView> Read(std::string_view name) const;
  [[nodiscard]] Result<Table> OpenForWriting(std::string_view name) const;
};

}  // namespace winnow::sql
