#include "sql/postgres/prepared.h"

#include <algorithm>

#include "base/guarded.h"
#include "sql/postgres/define/define.h"
#include "sql/postgres/options.h"
#include "sql/postgres/run/run.h"
#include "sql/postgres/syntax/parser.h"
#include "sql/postgres/types/errors.h"
#include "sql/postgres/write/modify.h"
#include "store/store.h"

namespace winnow::pg {
namespace {

// How often a statement is bound again because another session keeps altering its tables.
constexpr int kRebindsMax = 100;

// About what its trees will take. A node follows each comma or bracket that is not quoted or in a
// comment.
std::size_t TreeBytes(std::string_view text) {
  constexpr std::size_t kNodeBytes = sizeof(Node) + sizeof(Term);
  const auto skip_to = [&](std::size_t& at, std::size_t opening, std::string_view end) {
    at = std::min(text.find(end, at + opening), text.size()) + end.size() - 1;
  };
  std::size_t nodes = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\'') {
      skip_to(at, 1, "'");
    } else if (text[at] == '"') {
      skip_to(at, 1, "\"");
    } else if (text.substr(at, 2) == "--") {
      skip_to(at, 2, "\n");
    } else if (text.substr(at, 2) == "/*") {
      skip_to(at, 2, "*/");
    } else if (text[at] == ',' || text[at] == '(' || text[at] == ';') {
      ++nodes;
    }
  }
  return 3 * text.size() + nodes * kNodeBytes;
}

bool IsRowQuery(const Statement& statement) { return statement.As<Select>() != nullptr; }

bool HasPlan(const Statement& statement) {
  const auto* copy = statement.As<CopyStatement>();
  return IsRowQuery(statement) || statement.As<Insert>() != nullptr ||
         statement.As<Update>() != nullptr || statement.As<Delete>() != nullptr ||
         statement.As<DeclareCursor>() != nullptr || statement.As<ExplainStatement>() != nullptr ||
         (copy != nullptr && !copy->is_from);
}

// Under REPEATABLE READ, a transaction's first look at a table fixes what it sees.
void BeginQuery(SessionState& state) {
  state.NoteQuery();
  if (state.isolation() == Isolation::kRepeatableRead) state.transaction().FindTable("");
}

Result<void> BindAfresh(const Prepared& prepared, SessionState& state) {
  WINNOW_ASSIGN(Bound bound,
                Bind(*prepared.parsed->statement, prepared.description.parameters, state));
  if (bound.locks_rows) return Unsupported("FOR UPDATE and FOR SHARE");
  const auto same = [](const OutputColumn& a, const OutputColumn& b) {
    return a.name == b.name && a.type == b.type;
  };
  if (prepared.bound && !std::ranges::equal(bound.columns, prepared.bound->columns, same)) {
    return Raise({.state = "0A000", .routine = "RevalidateCachedQuery"},
                 "cached plan must not change result type");
  }
  prepared.bound = std::make_shared<const Bound>(std::move(bound));
  prepared.search_path = state.search_path();
  return {};
}

bool IsStale(const Prepared& prepared, const SessionState& state) {
  // With several schemas in the path, a new table can hide the one that was meant.
  if (prepared.bound->is_transient || prepared.search_path != state.search_path() ||
      (prepared.search_path.size() > 1 && !prepared.bound->tables.empty())) {
    return true;
  }
  return std::ranges::any_of(prepared.bound->tables, [&](const SharedDefinition& table) {
    return state.FindTable(table->stored_name()) != table->table;
  });
}

std::string_view VerbOf(const Modification& modification) {
  return modification.kind == Modification::Kind::kInsert   ? "INSERT"
         : modification.kind == Modification::Kind::kUpdate ? "UPDATE"
                                                            : "DELETE";
}

// What adds to the schema is for writers, so that an application can set itself up.
Role RoleToDefine(const Statement& statement) {
  const bool only_adds =
      statement.As<CreateTable>() != nullptr || statement.As<CreateTableAs>() != nullptr ||
      statement.As<CreateIndex>() != nullptr || statement.As<CreateSchema>() != nullptr ||
      statement.As<CreateExtension>() != nullptr || statement.As<CommentOn>() != nullptr;
  return only_adds || statement.As<Vacuum>() != nullptr ? Role::kWrite : Role::kAdmin;
}

Result<void> CheckWritable(const SessionState& state, std::string_view verb,
                           Role needed = Role::kWrite) {
  WINNOW_TRY(state.identity().Require(needed, verb));
  if (!state.settings()->is_read_only) return {};
  return Raise("25006", "cannot execute {} in a read-only transaction", verb);
}

Result<std::unique_ptr<Job>> OpenBound(const OpenPortal& portal, SessionState& state) {
  const std::shared_ptr<const Bound>& bound = portal.prepared->bound;
  if (const auto* explain = portal.prepared->As<ExplainStatement>()) {
    WINNOW_ASSIGN(const bool analyzes, Analyzes(*explain));
    return Explain(bound, portal.parameters, state, analyzes);
  }
  if (!bound->modification) {
    const bool is_cursor = portal.prepared->As<DeclareCursor>() != nullptr;
    return OpenQuery(bound, portal.parameters, state, {.is_cursor = is_cursor});
  }
  WINNOW_TRY(CheckWritable(state, VerbOf(*bound->modification)));
  WINNOW_ASSIGN(std::unique_ptr<Job> job, OpenModification(bound, portal.parameters, state));
  if (bound->columns.empty()) return job;
  return HoldRowsBack(std::move(job), state.for_queries().memory);
}

Result<std::vector<std::size_t>> ColumnsToCopy(const CopyStatement& copy, const Definition& table) {
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < table.columns.size() && copy.columns.empty(); ++i) {
    if (table.columns[i].generated_text.empty()) columns.push_back(i);
  }
  for (const Identifier& named : copy.columns) {
    const std::optional<std::size_t> column = table.FindColumn(named.name);
    if (!column) {
      return Raise("42703", R"(column "{}" of relation "{}" does not exist)", named.name,
                   table.name);
    }
    if (!table.columns[*column].generated_text.empty()) {
      return Raise("42P10", "column \"{}\" is a generated column", named.name);
    }
    if (std::ranges::find(columns, *column) != columns.end()) {
      return Raise("42701", "column \"{}\" specified more than once", named.name);
    }
    columns.push_back(*column);
  }
  return columns;
}

}  // namespace

Result<std::vector<std::shared_ptr<const Parsed>>> ParseScript(std::string_view text,
                                                               const MemoryBudget& memory,
                                                               const Limits& limits) {
  return Guarded([&]() -> Result<std::vector<std::shared_ptr<const Parsed>>> {
    const auto room = std::make_shared<Reservation>(memory, MemoryUse::kQueries);
    WINNOW_TRY(room->Resize(TreeBytes(text), "the statement"));
    WINNOW_ASSIGN(auto statements, ParseStatements(text, limits.nesting));
    std::vector<std::shared_ptr<const Parsed>> parsed;
    parsed.reserve(statements.size());
    for (std::shared_ptr<const Statement>& statement : statements) {
      parsed.push_back(std::make_shared<const Parsed>(Parsed{std::move(statement), room}));
    }
    return parsed;
  });
}

const Description& DescriptionOf(const Prepared& prepared) { return prepared.description; }

Result<std::shared_ptr<Prepared>> MakePrepared(std::shared_ptr<const Parsed> parsed,
                                               std::vector<SqlType> parameters,
                                               SessionState& state) {
  auto prepared = std::make_shared<Prepared>();
  Description& description = prepared->description;
  description.parameters = std::move(parameters);
  description.is_empty = parsed == nullptr;
  prepared->parsed = std::move(parsed);
  if (description.is_empty) return prepared;

  const Statement& statement = *prepared->parsed->statement;
  const SqlType text{TypeId::kText};
  if (HasPlan(statement)) {
    BeginQuery(state);
    WINNOW_TRY(BindAfresh(*prepared, state));
    description.parameters = prepared->bound->parameters;
    if (statement.As<ExplainStatement>() != nullptr) {
      description.columns = std::vector<OutputColumn>{{"QUERY PLAN", text}};
    } else if (statement.As<CopyStatement>() == nullptr &&
               statement.As<DeclareCursor>() == nullptr &&
               (IsRowQuery(statement) || !prepared->bound->columns.empty())) {
      description.columns = prepared->bound->columns;
    }
    return prepared;
  }
  if (const auto* show = statement.As<ShowStatement>(); show != nullptr && show->name.empty()) {
    description.columns = {{"name", text}, {"setting", text}, {"description", text}};
  } else if (show != nullptr) {
    description.columns = std::vector<OutputColumn>{{SettingName(show->name), text}};
  }
  for (SqlType& type : description.parameters) {
    if (type.id == TypeId::kUnknown) type = text;
  }
  return prepared;
}

Result<void> DescribeCopy(OpenPortal& portal, SessionState& state) {
  const CopyStatement& statement = *portal.prepared->As<CopyStatement>();
  Copy copy{statement.is_from, statement.table.name, {}, {}};
  if (statement.is_from) {
    BeginQuery(state);
    WINNOW_ASSIGN(portal.copy_target,
                  GetDefinition(state, statement.table.schema, statement.table.name));
    WINNOW_ASSIGN(portal.copy_columns, ColumnsToCopy(statement, *portal.copy_target));
    for (const std::size_t column : portal.copy_columns) {
      const ColumnDefinition& defined = portal.copy_target->columns[column];
      copy.columns.push_back({defined.name, defined.type});
    }
  } else {
    copy.columns = portal.prepared->bound->columns;
  }
  WINNOW_ASSIGN(copy.format, FormatOf(statement, copy.columns));
  portal.copying = std::move(copy);
  return {};
}

Result<std::unique_ptr<Job>> OpenJob(const OpenPortal& portal, SessionState& state) {
  const Prepared& prepared = *portal.prepared;
  BeginQuery(state);
  if (portal.copy_target) {
    WINNOW_TRY(CheckWritable(state, "COPY FROM"));
    return OpenCopyIn(portal.copy_target, portal.copy_columns, state);
  }
  if (!prepared.bound) {
    const Statement& statement = *prepared.parsed->statement;
    const bool copies_query = statement.As<CreateTableAs>() != nullptr;
    WINNOW_TRY(CheckWritable(state, copies_query ? "CREATE TABLE AS" : TagOf(statement),
                             RoleToDefine(statement)));
    return OpenDefinition(prepared.parsed->statement, state);
  }
  for (int tries = 1;; ++tries) {
    if (IsStale(prepared, state)) WINNOW_TRY(BindAfresh(prepared, state));
    state.Expect(prepared.bound->tables);
    Result<std::unique_ptr<Job>> job = Guarded([&] { return OpenBound(portal, state); });
    const bool was_stale = state.found_stale();
    state.Expect({});
    if (job || !was_stale || tries == kRebindsMax) return job;
  }
}

std::string CompletionTag(const OpenPortal& portal, std::uint64_t rows) {
  const Prepared& prepared = *portal.prepared;
  const std::uint64_t written = portal.feed->job().rows_written();
  if (portal.copying) return fmt::format("COPY {}", portal.copying->is_in ? written : rows);
  if (prepared.As<ExplainStatement>() != nullptr) return "EXPLAIN";
  if (prepared.As<ShowStatement>() != nullptr) return "SHOW";
  if (!prepared.bound) {
    std::string tag = TagOf(*prepared.parsed->statement);
    return tag == "SELECT" ? fmt::format("SELECT {}", written) : tag;
  }
  if (!prepared.bound->modification) return fmt::format("SELECT {}", rows);
  const std::string_view verb = VerbOf(*prepared.bound->modification);
  return fmt::format("{} {}{}", verb, verb == "INSERT" ? "0 " : "", written);
}

}  // namespace winnow::pg
