// The @@variables of a session. Each reads as what is really so, whatever it was set to.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "expr/expression.h"
#include "sql/session.h"
#include "store/transaction.h"

namespace winnow::sql {

inline constexpr std::uint64_t kDefaultLimit = 20;

struct TransactionMode {
  Isolation isolation = Isolation::kReadCommitted;
  bool read_only = false;
};

// Those that can be changed.
struct Variables {
  bool autocommit = true;
  TransactionMode mode;
  Collation collation = Collation::kIgnoreCase;
  std::optional<std::uint64_t> select_limit;  // In place of the default LIMIT.
  std::uint64_t select_ms_max = 0;            // 0: no limit.
  LookAhead look_ahead;
};

struct NamedValue {
  std::string_view name;
  Value value;
};

// By name.
std::vector<NamedValue> ListVariables(const Variables& variables, const SqlOptions& options,
                                      const Store& store);

// `name` is in lower case. With no `value`, it is set to its default.
Result<void> SetVariable(Variables& variables, std::string_view name,
                         const std::optional<Value>& value);

}  // namespace winnow::sql
