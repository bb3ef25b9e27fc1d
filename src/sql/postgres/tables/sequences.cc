#include "sql/postgres/tables/sequences.h"

#include <numeric>
#include <tuple>

#include "sql/postgres/types/errors.h"
#include "store/keeper_access.h"

namespace winnow::pg {
namespace {

constexpr std::string_view kMarksTableName = ".marks";
// How many values are given for each mark that is logged, and so how many a crash may skip.
constexpr std::int64_t kValuesPerMark = 256;
constexpr std::int64_t kSpareMarks = 16;

// A row is the id of a sequence's table, and its Position.
Schema SchemaOfMarks() {
  Schema schema;
  schema.keeper = Keeper::kSql;
  for (const char* name : {"sequence", "value", "is_called"}) {
    Column& column = schema.columns.emplace_back();
    column.id = ++schema.last_column_id;
    column.name = name;
    column.nullable = false;
  }
  return schema;
}

// Unset if that would pass its end.
std::optional<std::int64_t> StepOn(const SequenceDefinition& sequence, std::int64_t value,
                                   std::int64_t steps) {
  std::int64_t next = 0;
  if (__builtin_mul_overflow(sequence.increment, steps, &next) ||
      __builtin_add_overflow(value, next, &next) || next < sequence.least || next > sequence.most) {
    return std::nullopt;
  }
  return next;
}

}  // namespace

// A failure is met again at the first use.
Sequences::Sequences(Store& store) : store_(store) { std::ignore = Load(); }

// The id of a table that was never committed may be given again, so its mark must go first.
Result<void> Sequences::Load() {
  if (is_loaded_) return {};
  const Snapshot newest = store_.Keep().Newest();
  if (const SharedTable marks = newest.catalog->Find(kMarksTableName)) {
    marks_ = marks->definition;
    const TableView view = ViewOf(marks, newest.at);
    for (std::uint32_t part = 0; part < view.parts.size(); ++part) {
      std::vector<std::uint32_t> rows(view.parts[part].rows());
      std::iota(rows.begin(), rows.end(), 0);
      view.parts[part].KeepLive(rows);
      for (const std::uint32_t row : rows) {
        WINNOW_ASSIGN(const Row mark, view.ReadRow({part, row}));
        const auto id = static_cast<TableId>(mark[0].integer());
        if (newest.catalog->Find(id) != nullptr) {
          states_[id] = {{mark[1].integer(), mark[2].integer() != 0}};
        } else if (!store_.options().read_only) {
          WINNOW_TRY(Log(id, std::nullopt));
        }
      }
    }
  }
  is_loaded_ = true;
  return {};
}

// The log is synced in order, so the mark is durable before any later commit is.
Result<void> Sequences::Log(TableId id, std::optional<Position> mark) {
  const KeeperAccess access = store_.Keep();
  std::vector<Operation> operations;
  Table marks = marks_;
  if (marks == nullptr) {
    marks = std::make_shared<const TableDefinition>(
        TableDefinition{access.NewTableId(), std::string(kMarksTableName), SchemaOfMarks()});
    Operation& create = operations.emplace_back();
    create.kind = Operation::Kind::kCreate;
    create.table = marks;
  }
  Operation& write = operations.emplace_back();
  write.table = marks;
  const Value key = Value::Int(static_cast<std::int64_t>(id));
  if (mark) {
    write.row = {key, Value::Int(mark->value), Value::Int(mark->is_called ? 1 : 0)};
  } else {
    write.kind = Operation::Kind::kDelete;
    write.key = key;
  }
  LogRecord record;
  WINNOW_TRY(access.Commit(operations, record));
  marks_ = std::move(marks);
  return {};
}

Result<Sequences::State*> Sequences::StateOf(const SequenceDefinition& sequence, TableId id) {
  WINNOW_TRY(Load());
  return &states_.try_emplace(id, State{{sequence.first, false}}).first->second;
}

Result<std::int64_t> Sequences::Next(const SequenceDefinition& sequence, TableId id) {
  const std::scoped_lock lock(mutex_);
  WINNOW_ASSIGN(State* const state, StateOf(sequence, id));
  const bool rises = sequence.increment > 0;
  const std::int64_t end = rises ? sequence.most : sequence.least;
  std::optional<std::int64_t> next =
      StepOn(sequence, state->position.value, state->position.is_called ? 1 : 0);
  if (!next && !sequence.cycles) {
    return Raise("2200H", R"(nextval: reached {} value of sequence "{}" ({}))",
                 rises ? "maximum" : "minimum", sequence.name, end);
  }
  if (!next) {
    next = rises ? sequence.least : sequence.most;
    state->logged_ahead = 0;
  }
  if (state->logged_ahead == 0 || state->increment != sequence.increment) {
    // Near its end, a crash must not use up all that is left.
    const std::int64_t ahead =
        StepOn(sequence, *next, kSpareMarks * kValuesPerMark) ? kValuesPerMark : 1;
    WINNOW_TRY(Log(id, Position{StepOn(sequence, *next, ahead - 1).value_or(end), true}));
    state->logged_ahead = ahead;
    state->increment = sequence.increment;
  }
  --state->logged_ahead;
  state->position = {*next, true};
  return *next;
}

Result<void> Sequences::Set(const SequenceDefinition& sequence, TableId id, Position position) {
  if (position.value < sequence.least || position.value > sequence.most) {
    return Raise("22003", R"(setval: value {} is out of bounds for sequence "{}" ({}..{}))",
                 position.value, sequence.name, sequence.least, sequence.most);
  }
  const std::scoped_lock lock(mutex_);
  WINNOW_ASSIGN(State* const state, StateOf(sequence, id));
  WINNOW_TRY(Log(id, position));
  *state = {position};
  return {};
}

Result<Sequences::Position> Sequences::PositionOf(const SequenceDefinition& sequence, TableId id) {
  const std::scoped_lock lock(mutex_);
  WINNOW_ASSIGN(const State* state, StateOf(sequence, id));
  return state->position;
}

Result<void> Sequences::Settle() {
  const std::scoped_lock lock(mutex_);
  for (auto& [id, state] : states_) {
    if (state.logged_ahead == 0) continue;
    WINNOW_TRY(Log(id, state.position));
    state.logged_ahead = 0;
  }
  return {};
}

Result<TableId> SequenceTableId(const Context& context, const SequenceDefinition& sequence) {
  const Table table = context.FindTable(sequence.stored_name());
  if (table == nullptr) return Raise("42P01", R"(relation "{}" does not exist)", sequence.name);
  return table->id;
}

Result<std::int64_t> NextValue(Context& context, const SequenceDefinition& sequence) {
  WINNOW_ASSIGN(const TableId id, SequenceTableId(context, sequence));
  return NextValue(context, sequence, id);
}

Result<std::int64_t> NextValue(Context& context, const SequenceDefinition& sequence, TableId id) {
  WINNOW_ASSIGN(const std::int64_t next, context.sequences().Next(sequence, id));
  context.current_values()[sequence.stored_name()] = next;
  context.current_values()[""] = next;
  return next;
}

Result<void> SetValue(Context& context, const SequenceDefinition& sequence,
                      Sequences::Position position) {
  WINNOW_ASSIGN(const TableId id, SequenceTableId(context, sequence));
  WINNOW_TRY(context.sequences().Set(sequence, id, position));
  if (position.is_called) context.current_values()[sequence.stored_name()] = position.value;
  return {};
}

}  // namespace winnow::pg
