#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

#include "sql/postgres/tables/context.h"
#include "sql/postgres/tables/definition.h"
#include "store/store.h"

namespace winnow::pg {

// The positions of a store's sequences, which are outside any transaction. A mark some way ahead of
// each is logged before a value is given, so no value that a commit holds is given again after a
// crash. The marks lie in one hidden table, by the ids of the sequences' own tables.
//
// A store has one of these, made before its first transaction, which must not outlive it. Any
// thread may use it, and no call waits for a sync.
class Sequences {
 public:
  struct Position {
    std::int64_t value = 0;
    bool is_called = false;  // If not, `value` is the next to be given.
  };

  explicit Sequences(Store& store);

  // `id` is that of the table SequenceDefinition::stored_name().
  Result<std::int64_t> Next(const SequenceDefinition& sequence, TableId id);
  Result<void> Set(const SequenceDefinition& sequence, TableId id, Position position);
  Result<Position> PositionOf(const SequenceDefinition& sequence, TableId id);

  // For before Store::Close(): logs each position as it is, so that the next start skips no values.
  Result<void> Settle();

 private:
  struct State {
    Position position;
    std::int64_t logged_ahead = 0;  // How many more values the mark covers,
    std::int64_t increment = 0;     // at this step.
  };

  // These need mutex_.
  Result<void> Load();
  Result<State*> StateOf(const SequenceDefinition& sequence, TableId id);
  Result<void> Log(TableId id, std::optional<Position> mark);  // Unset removes it.

  Store& store_;
  std::mutex mutex_;
  bool is_loaded_ = false;
  Table marks_;  // Null until the first is logged.
  std::map<TableId, State> states_;
};

// Of the sequence as the session sees it.
Result<TableId> SequenceTableId(const Context& context, const SequenceDefinition& sequence);
// nextval() and setval(). They note the value in Context::current_values(), under stored_name().
Result<std::int64_t> NextValue(Context& context, const SequenceDefinition& sequence);
Result<std::int64_t> NextValue(Context& context, const SequenceDefinition& sequence, TableId id);
Result<void> SetValue(Context& context, const SequenceDefinition& sequence,
                      Sequences::Position position);

}  // namespace winnow::pg
