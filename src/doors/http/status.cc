#include <fmt/format.h>

#include "base/text.h"
#include "doors/http/reports.h"
#include "sql/engine_state.h"

namespace winnow::http {
namespace {

constexpr std::size_t kShownStatementBytesMax = 1024;

void WriteReal(std::string_view key, double value, JsonWriter& json) {
  json.Key(key).Raw(fmt::format("{:.6f}", value));
}

void WriteSeconds(std::string_view key, Duration time, JsonWriter& json) {
  WriteReal(key, std::chrono::duration<double>(time).count(), json);
}

void WriteLatencies(const SessionRegistry& sessions, JsonWriter& json) {
  json.Key("latency").Object().Key("bounds_us").Array();
  for (const std::int64_t bound : Latencies::kBoundsMicroseconds) json.Integer(bound);
  json.Close();
  for (const bool writes : {false, true}) {
    decltype(Latencies::Totals::buckets) all{};
    for (const Protocol protocol : kProtocols) {
      const Latencies::Totals totals = sessions.latencies(protocol, writes);
      for (std::size_t i = 0; i < all.size(); ++i) all[i] += totals.buckets[i];
    }
    json.Key(writes ? "write" : "read").Array();
    for (const std::uint64_t count : all) json.Count(count);
    json.Close();
  }
  json.Close();
}

void WriteStatements(const SessionRegistry& sessions, const Identity& who, JsonWriter& json) {
  const std::vector<std::shared_ptr<SessionHandle>> all = sessions.List();
  json.Key("sessions").Count(all.size()).Key("running").Array();
  for (const std::shared_ptr<SessionHandle>& session : all) {
    const SessionHandle::Activity activity = session->activity();
    if (!activity.statement || !who.Oversees(activity.identity)) continue;
    json.Object().Key("id").Count(session->id()).Key("user").String(activity.identity.user);
    json.Key("protocol")
        .String(NameOf(session->protocol()))
        .Key("client")
        .String(session->client());
    WriteSeconds("seconds", sessions.clock().Elapsed() - activity.since, json);
    json.Key("memory_bytes").Count(session->memory().used_of_portion());
    json.Key("text").String(Shortened(*activity.statement, kShownStatementBytesMax)).Close();
  }
  json.Close();
  WriteSeconds("slow_seconds", sessions.slow_time(), json);
  json.Key("slow").Array();
  for (const SlowStatement& slow : sessions.LatestSlow()) {
    if (!who.Oversees({slow.user, Role::kRead})) continue;
    json.Object().Key("ended_ms").Integer(slow.unix_milliseconds).Key("user").String(slow.user);
    json.Key("protocol").String(NameOf(slow.protocol)).Key("failed").Bool(slow.has_failed);
    WriteSeconds("seconds", slow.time, json);
    json.Key("text").String(slow.text).Close();
  }
  json.Close();
}

// The columns that its users know, or the indexes of theirs that those serve. `declared` may be
// null.
std::string NamesIn(const IndexReport& index, const Schema& schema,
                    const pg::Definition* declared) {
  std::vector<std::string_view> names;
  for (const std::size_t place : index.columns) {
    const Column& column = schema.columns[place];
    if (declared == nullptr ? !column.is_inner : declared->FindColumn(column.name).has_value()) {
      names.push_back(column.name);
    } else if (declared != nullptr) {
      const auto served = std::ranges::find(declared->indexes, place, &pg::IndexDefinition::place);
      if (served != declared->indexes.end()) names.push_back(served->name);
    }
  }
  return fmt::to_string(fmt::join(names, ", "));
}

void WriteCost(std::string_view kind, std::string_view names, const IndexReport& index,
               JsonWriter& json) {
  json.Object().Key("kind").String(kind).Key("columns").String(names);
  json.Key("disk_bytes").Count(index.disk_bytes).Key("memory_bytes").Count(index.cached_bytes);
  WriteSeconds("cpu_seconds", index.cpu, json);
  json.Close();
}

void WriteIndexes(SqlEngine::State& engine, const TableReport& table,
                  std::span<const TableReport> all, JsonWriter& json) {
  constexpr std::array<std::string_view, 3> kKinds = {"vector", "text", "attributes"};
  const Schema& schema = table.definition->schema;
  const pg::SharedDefinition declared =
      pg::IsDeclared(schema) ? engine.definitions.Of(table.definition).value_or(nullptr) : nullptr;
  json.Key("indexes").Array();
  for (const IndexReport& index : table.indexes) {
    WriteCost(kKinds[static_cast<std::size_t>(index.kind)], NamesIn(index, schema, declared.get()),
              index, json);
  }
  for (std::size_t i = 0; declared != nullptr && i < declared->indexes.size(); ++i) {
    const pg::IndexDefinition& unique = declared->indexes[i];
    if (!unique.has_key_table()) continue;
    const auto keys =
        std::ranges::find(all, unique.key_table(),
                          [](const TableReport& one) -> auto& { return one.definition->name; });
    if (keys != all.end()) WriteCost("unique", unique.name, keys->indexes.back(), json);
  }
  json.Close();
}

void WriteTables(SqlEngine::State& engine, JsonWriter& json) {
  constexpr std::array<std::string_view, 3> kKinds = {"table", "index", "keys"};  // By Keeper.
  const std::vector<TableReport> tables = engine.store.Report();
  double backlog = 0;
  json.Key("tables").Array();
  for (const TableReport& table : tables) {
    const TableStatus& status = table.status;
    backlog = std::max(backlog, status.backlog);
    if (pg::IsHidden(table.definition)) continue;
    json.Object().Key("name").String(table.definition->name);
    json.Key("kind").String(kKinds[static_cast<std::size_t>(table.definition->schema.keeper)]);
    json.Key("rows").Count(status.rows).Key("deleted_rows").Count(status.deleted_rows);
    json.Key("tail_rows").Count(status.tail_rows).Key("tail_bytes").Count(status.tail_bytes);
    json.Key("disk_bytes").Count(status.disk_bytes).Key("cached_bytes").Count(status.cached_bytes);
    json.Key("jobs").Count(status.jobs);
    WriteReal("backlog", status.backlog, json);
    json.Key("segments").Array();
    for (const SegmentReport& segment : table.segments) {
      json.Object().Key("number").Count(segment.number).Key("rows").Count(segment.rows);
      json.Key("deleted_rows")
          .Count(segment.deleted_rows)
          .Key("awaits_graph")
          .Bool(segment.awaits_graph);
      json.Key("disk_bytes")
          .Count(segment.disk_bytes)
          .Key("cached_bytes")
          .Count(segment.cached_bytes)
          .Close();
    }
    json.Close();
    WriteIndexes(engine, table, tables, json);
    json.Close();
  }
  json.Close();
  WriteReal("backlog", backlog, json);
}

}  // namespace

void WriteStatus(const Site& site, const Identity& who, JsonWriter& json) {
  SqlEngine::State& engine = site.engine.state();
  const StoreStatus store = engine.store.Status();
  const MemoryBudget& memory = engine.store.runtime().memory;
  json.Object().Key("version").String(WINNOW_VERSION);
  json.Key("user").String(who.user).Key("role").String(NameOf(who.role));
  WriteSeconds("uptime_seconds", engine.sessions.clock().Elapsed() - engine.started, json);
  json.Key("write_failure").String(store.write_failure);
  json.Key("background_failure").String(store.background_failure);
  json.Key("log_bytes").Count(store.log_bytes + store.body_bytes);
  WriteReal("write_headroom", site.write_headroom(), json);
  json.Key("cache_hits").Count(engine.store.reads().hits);
  json.Key("cache_misses").Count(engine.store.reads().misses);
  json.Key("memory").Object().Key("limit").Count(memory.limit());
  json.Key("cache").Count(memory.cached()).Key("other").Count(memory.other());
  json.Key("tails").Count(memory.used(MemoryUse::kTails));
  json.Key("merges").Count(memory.used(MemoryUse::kMerges));
  json.Key("queries").Count(memory.used(MemoryUse::kQueries)).Close();
  WriteLatencies(engine.sessions, json);
  WriteStatements(engine.sessions, who, json);
  WriteTables(engine, json);
}

}  // namespace winnow::http
