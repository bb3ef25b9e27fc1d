#include "sql/show.h"

#include <fmt/format.h>

#include "expr/build.h"
#include "expr/format.h"
#include "sql/binder.h"
#include "sql/columns.h"
#include "sql/declarations.h"
#include "sql/declared_columns.h"
#include "sql/words.h"

namespace winnow::sql {
namespace {

using enum Show::Subject;
using Rows = std::vector<Row>;

constexpr std::size_t kBriefStatementBytes = 1024;

Value Text(std::string_view text) { return Value::String(std::string(text)); }

template <class T>
Row Pair(std::string_view name, const T& value) {
  return {Text(name), Value::String(fmt::to_string(value))};
}

std::vector<ResultColumn> TextColumns(std::initializer_list<const char*> names) {
  std::vector<ResultColumn> columns;
  for (const char* name : names) columns.push_back({name, Type::kString});
  return columns;
}

std::int64_t Seconds(Duration duration) {
  return std::chrono::duration_cast<std::chrono::seconds>(duration).count();
}

Result<Rows> ShowDefinition(const Context& context, const Show& show) {
  WINNOW_ASSIGN(const TableView table, context.Read(show.table));
  if (show.subject == kCreateTable) {
    WINNOW_TRY(RefuseDeclared(*table.definition));
    return Rows{{Text(table.definition->name), Text(CreateStatementOf(*table.definition))}};
  }
  const Schema& schema = table.schema();
  Rows rows;
  pg::SharedDefinition declared;
  if (pg::IsDeclared(schema)) {
    WINNOW_ASSIGN(declared, context.engine.definitions.Of(table.definition));
  }
  for (const Column& column : schema.columns) {
    Row& row = rows.emplace_back(Row{Text(column.name), Text(DescribeType(column))});
    if (declared) {
      const std::optional<std::size_t> visible = declared->FindColumn(column.name);
      if (!visible) {
        rows.pop_back();
        continue;
      }
      row[1] = Text(pg::NameOf(declared->columns[*visible].type));
    }
    if (show.subject == kDescription) {
      row.push_back(Text(DescribeProperties(column, schema)));
      continue;
    }
    const bool is_key = &column == &schema.key_column();
    const bool generated = is_key && schema.key_source != KeySource::kNone;
    const Value omitted = is_key ? Value() : DefaultOf(column);
    row.insert(row.end(),
               {Text(column.nullable && !is_key ? "YES" : "NO"), Text(is_key ? "PRI" : ""),
                omitted.is_null() ? omitted : Text(ToText(omitted)),
                Text(generated ? "auto_increment" : "")});
  }
  return rows;
}

Rows ShowStatus(const Context& context) {
  const StoreStatus store = context.store().Status();
  const MemoryBudget& memory = context.store().runtime().memory;
  const SqlEngine::State& engine = context.engine;
  return {
      Pair("uptime", Seconds(context.clock().Elapsed() - engine.started)),
      Pair("connections", engine.sessions.total()),
      Pair("threads_connected", engine.sessions.List().size()),
      Pair("queries", engine.statements.load()),
      Pair("slow_queries", engine.sessions.slow_count()),
      Pair("codes_scored", engine.searchers.work().codes_scored),
      Pair("vectors_read", engine.searchers.work().vectors_read),
      Pair("commits", store.commits),
      Pair("throttled_commits", store.throttled_commits),
      Pair("log_syncs", store.log_syncs),
      Pair("log_bytes", store.log_bytes),
      Pair("flushes", store.flushes),
      Pair("merges", store.merges),
      Pair("graphs", store.graphs),
      Pair("write_failure", store.write_failure),
      Pair("background_failure", store.background_failure),
      Pair("memory_limit", memory.limit()),
      Pair("memory_used", memory.used() + memory.cached() + memory.other()),
      Pair("memory_tails", memory.used(MemoryUse::kTails)),
      Pair("memory_merges", memory.used(MemoryUse::kMerges)),
      Pair("memory_queries", memory.used(MemoryUse::kQueries)),
      Pair("memory_cache", memory.cached()),
      Pair("memory_other", memory.other()),
  };
}

Result<Rows> ShowTableStatus(const Context& context, const Show& show) {
  WINNOW_ASSIGN(const std::string name, context.TableName(show.table));
  WINNOW_ASSIGN(const TableStatus table, context.store().Status(name));
  return Rows{
      Pair("table_type", "rt"),
      Pair("indexed_documents", table.rows),
      Pair("killed_documents", table.deleted_rows),
      Pair("ram_documents", table.tail_rows),
      Pair("ram_bytes", table.tail_bytes),
      Pair("disk_chunks", table.segments),
      Pair("disk_bytes", table.disk_bytes),
      Pair("index_bytes", table.index_bytes),
      Pair("unlinked_documents", table.unlinked_rows),
      Pair("jobs", table.jobs),
      Pair("backlog", fmt::format("{:.3f}", table.backlog)),
  };
}

// Those who ask only for the totals are spared the count of the words.
Result<Rows> ShowMeta(const Context& context, const Show& show) {
  Meta& meta = context.session.meta;
  std::vector<KeywordCount> keywords;
  if (meta.deferred && !meta.found.exact) {
    WINNOW_ASSIGN(const std::optional<std::uint64_t> total, meta.deferred->CountMatches(context));
    // A later snapshot may have fewer rows than the search saw.
    if (total && *total >= meta.found.rows) meta.found = {*total, true};
  }
  if (meta.deferred && !(show.like && ToText(show.like->value).starts_with("total"))) {
    WINNOW_ASSIGN(keywords, meta.deferred->CountKeywords(context));
  }
  Rows rows = {
      Pair("total", meta.rows_sent),
      Pair("total_found", meta.found.rows),
      Pair("total_relation", meta.found.exact ? "eq" : "gte"),
      Pair("time", fmt::format("{:.3f}", std::chrono::duration<double>(meta.time).count())),
  };
  if (meta.facets != 0) rows.push_back(Pair("multiplier", meta.facets + 1));
  for (std::size_t i = 0; i < keywords.size(); ++i) {
    const KeywordCount& keyword = keywords[i];
    rows.insert(rows.end(), {Pair(fmt::format("keyword[{}]", i), keyword.word),
                             Pair(fmt::format("docs[{}]", i), keyword.rows),
                             Pair(fmt::format("hits[{}]", i), keyword.occurrences)});
  }
  return rows;
}

Rows ShowVariables(const Context& context, const Show& show) {
  Rows rows;
  for (const auto& [name, value] :
       ListVariables(show.global ? Variables() : context.session.variables, context.engine.options,
                     context.store())) {
    const bool is_switch = value.type() == Type::kBool;
    rows.push_back(Pair(name, is_switch ? (value.integer() != 0 ? "ON" : "OFF") : ToText(value)));
  }
  return rows;
}

Rows ShowProcesses(const Context& context, const Show& show) {
  Rows rows;
  for (const std::shared_ptr<SessionHandle>& session : context.engine.sessions.List()) {
    const auto [identity, statement, owner, since] = session->activity();
    if (!context.handle.identity().Oversees(identity)) continue;
    Value text;
    if (statement) {
      text = Text(Shortened(*statement, show.full ? statement->size() : kBriefStatementBytes));
    }
    rows.push_back(
        {Value::Int(session->id()), Text(session->client()), Text(statement ? "Query" : "Sleep"),
         Value::Int(Seconds(context.clock().Elapsed() - since)), std::move(text),
         identity.user.empty() ? Value() : Text(identity.user), Text(NameOf(session->protocol())),
         Value::Int(static_cast<std::int64_t>(session->memory().used_of_portion()))});
  }
  return rows;
}

Result<Rows> RowsOf(const Context& context, const Show& show) {
  Rows rows;
  switch (show.subject) {
    case kDescription:
    case kColumns:
    case kCreateTable:
      return ShowDefinition(context, show);
    case kStatus:
      return ShowStatus(context);
    case kTableStatus:
      return ShowTableStatus(context, show);
    case kMeta:
      return ShowMeta(context, show);
    case kVariables:
      return ShowVariables(context, show);
    case kProcesses:
      return ShowProcesses(context, show);
    case kDatabases:
      return Rows{{Text(kDatabase)}};
    case kVersion:
      return Rows{Pair("Daemon", context.engine.options.version)};
    case kTables:
      for (const Table& table : context.Tables()) rows.push_back(Pair(table->name, "rt"));
      break;
    case kWarnings:
      for (const std::string& warning : context.session.warnings) {
        constexpr int kManticoresCode = 1000;
        rows.push_back({Text("warning"), Value::Int(kManticoresCode), Text(warning)});
      }
      break;
    case kTriggers:
      break;
  }
  return rows;
}

Listing ListColumns(const Context& context) {
  Listing listing{TextColumns({"table_schema", "table_name", "column_name", "data_type",
                               "is_nullable", "extra", "generation_expression"}),
                  {}};
  listing.columns.push_back({"ordinal_position", Type::kInt});
  for (const Table& table : context.Tables()) {
    std::int64_t position = 0;
    for (const Column& column : table->schema.columns) {
      // To mysqldump, a column that * omits is INVISIBLE, and it then names each column.
      listing.rows.push_back({Text(context.session.database), Text(table->name), Text(column.name),
                              Text(DescribeType(column)), Text(column.nullable ? "YES" : "NO"),
                              Text(IsInStar(column) ? "" : "INVISIBLE"), Value(),
                              Value::Int(++position)});
    }
  }
  return listing;
}

// LIKE is about the first column.
Result<Expression> BindFilter(const Context& context, const Show& show, const Listing& listing) {
  Binder binder(context);
  if (show.like) {
    WINNOW_ASSIGN(Value pattern, binder.Constant(*show.like));
    WINNOW_ASSIGN(Expression like,
                  build::Call("like",
                              build::List(Expression::Input(0, Type::kString),
                                          Expression::Constant(std::move(pattern))),
                              Collation::kIgnoreCase));
    return build::AsCondition(std::move(like));
  }
  const Schema schema = SchemaOf(listing);
  binder.scope().schema = &schema;
  binder.scope().has_key = false;
  return binder.BindCondition(*show.where);
}

}  // namespace

std::vector<ResultColumn> ColumnsOf(const Show& show) {
  switch (show.subject) {
    case kTables:
      return TextColumns({"Table", "Type"});
    case kDescription:
      return TextColumns({"Field", "Type", "Properties"});
    case kColumns:
      return TextColumns({"Field", "Type", "Null", "Key", "Default", "Extra"});
    case kCreateTable:
      return TextColumns({"Table", "Create Table"});
    case kStatus:
      return TextColumns({"Counter", "Value"});
    case kDatabases:
      return TextColumns({"Databases"});
    case kVersion:
      return TextColumns({"Component", "Version"});
    case kTriggers:
      return TextColumns({"Trigger", "Event", "Table", "Statement", "Timing"});
    case kWarnings:
      return {{"Level", Type::kString}, {"Code", Type::kInt}, {"Message", Type::kString}};
    case kProcesses:
      return {{"Id", Type::kInt},          {"Host", Type::kString}, {"Command", Type::kString},
              {"Time", Type::kInt},        {"Info", Type::kString}, {"User", Type::kString},
              {"Protocol", Type::kString}, {"Memory", Type::kInt}};
    default:
      return TextColumns({"Variable_name", "Value"});
  }
}

Result<Listing> ListCatalog(const Context& context, std::string_view name) {
  if (SameWord(name, "columns")) return ListColumns(context);
  if (SameWord(name, "triggers")) {
    return Listing{TextColumns({"trigger_name", "event_object_schema", "event_object_table"}), {}};
  }
  if (!SameWord(name, "tables")) {
    return Fail(ErrorCode::kUnsupported, "information_schema.{} is not supported", Excerpt(name));
  }
  Listing listing{TextColumns({"table_schema", "table_name", "table_type", "engine"}), {}};
  for (const Table& table : context.Tables()) {
    listing.rows.push_back(
        {Text(context.session.database), Text(table->name), Text("BASE TABLE"), Text("rt")});
  }
  return listing;
}

Result<Listing> RunShow(const Context& context, const Show& show) {
  Listing listing{ColumnsOf(show), {}};
  WINNOW_ASSIGN(listing.rows, RowsOf(context, show));
  if (!show.like && !show.where) return listing;
  if (show.like && listing.columns[0].type != Type::kString) {
    return Fail(ErrorCode::kInvalidInput, "this SHOW takes WHERE, but not LIKE");
  }
  WINNOW_ASSIGN(const Expression condition, BindFilter(context, show, listing));
  WINNOW_TRY(Filter(listing, condition));
  return listing;
}

}  // namespace winnow::sql
