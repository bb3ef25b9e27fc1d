// INFO.
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "doors/valkey/command.h"

namespace winnow::valkey {
namespace {

double Seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

class InfoText {
 public:
  explicit InfoText(Call& call) : call_(call), shared_(call.shared) {}

  Result<std::string> Make() {
    if (Starts("Server")) AddServer();
    if (Starts("Clients")) AddClients();
    if (Starts("Memory")) AddMemory("");
    if (Starts("Persistence")) AddPersistence();
    if (Starts("Stats")) {
      Add("total_connections_received", shared_.connections.load());
      Add("total_commands_processed", shared_.commands.load());
    }
    if (Starts("Replication")) text_ += "role:master\r\nconnected_slaves:0\r\n";
    if (Starts("CPU")) AddCpu();
    if (Starts("Cluster")) Add("cluster_enabled", 0);
    if (Starts("Search")) WINNOW_TRY(AddSearch());
    if (Starts("Keyspace")) WINNOW_TRY(AddKeyspace());
    return std::move(text_);
  }

 private:
  bool Starts(std::string_view section) {
    const auto names_it = [&](std::string_view word) {
      return IsOneOf(word, {section, "all", "default", "everything"}) ||
             (section == "Search" && SameWord(word, "modules"));
    };
    if (call_.args.size() > 1 && std::ranges::none_of(call_.args.subspan(1), names_it))
      return false;
    text_ += fmt::format("{}# {}\r\n", text_.empty() ? "" : "\r\n", section);
    return true;
  }

  template <class T>
  void Add(std::string_view name, const T& value) {
    text_ += fmt::format("{}:{}\r\n", name, value);
  }

  void AddServer() {
    Add("redis_version", kRedisVersion);
    Add("server_name", "winnow");
    Add("valkey_version", kValkeyVersion);
    Add("winnow_version", WINNOW_VERSION);
    Add("redis_mode", "standalone");
    Add("server_mode", "standalone");
    Add("arch_bits", 64);
    Add("process_id", ::getpid());
    Add("uptime_in_seconds",
        (shared_.clock().Elapsed() - shared_.opened_at) / std::chrono::seconds(1));
  }

  void AddCpu() {
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    Add("used_cpu_sys", fmt::format("{}.{:06}", usage.ru_stime.tv_sec, usage.ru_stime.tv_usec));
    Add("used_cpu_user", fmt::format("{}.{:06}", usage.ru_utime.tv_sec, usage.ru_utime.tv_usec));
  }

  void AddClients() {
    const std::scoped_lock lock(shared_.mutex);
    Add("connected_clients", shared_.clients.size());
    Add("maxclients", shared_.options.connections_max);
  }

  void AddMemory(std::string_view prefix) {
    const MemoryBudget& memory = shared_.store().runtime().memory;
    const std::size_t used = memory.used() + memory.cached() + memory.other();
    Add(prefix.empty() ? "used_memory" : "search_used_memory_bytes", used);
    Add(fmt::format("{}used_memory_human", prefix),
        fmt::format("{:.2f}M", static_cast<double>(used) / (1 << 20)));
    if (!prefix.empty()) return;
    Add("maxmemory", memory.limit());
    Add("maxmemory_policy", "noeviction");
  }

  void AddPersistence() {
    const StoreStatus status = shared_.store().Status();
    const std::string_view health = status.write_failure.empty() ? "ok" : "err";
    Add("loading", 0);
    Add("rdb_bgsave_in_progress", shared_.saves_running > 0 ? 1 : 0);
    Add("rdb_last_save_time", shared_.saved_at / 1000);
    Add("rdb_last_bgsave_status", health);
    Add("aof_enabled", 1);
    Add("aof_last_write_status", health);
    Add("aof_current_size", status.log_bytes + status.body_bytes);
    Add("log_records", status.commits);
    Add("log_syncs", status.log_syncs);
    Add("flushes", status.flushes);
    Add("merges", status.merges);
    Add("background_jobs", shared_.keyspace.access().JobsOfInnerTables());
    Add("throttled_commits", status.throttled_commits);
    Add("write_failure", Printable(status.write_failure));
    Add("background_failure", Printable(status.background_failure));
  }

  Result<void> AddIndexes() {
    std::uint64_t fields = 0;
    std::uint64_t documents = 0;
    std::uint64_t queued = 0;
    std::uint64_t unlinked = 0;
    std::uint64_t jobs = 0;
    bool is_filling = false;
    for (const keyspace::Database& database : call_.keys.layout().databases) {
      for (const keyspace::SharedIndex& index : database.indexes) {
        WINNOW_ASSIGN(TableView rows, call_.keys.ViewIndex(*index));
        WINNOW_ASSIGN(const std::uint64_t count,
                      CountRows(std::move(rows), {}, call_.for_queries()));
        const TableStatus status =
            shared_.store().Status(index->table->name).value_or(TableStatus());
        documents += count;
        fields += index->fields.size();
        queued += index->counters->queued;
        unlinked += status.unlinked_rows;
        jobs += status.jobs;
        is_filling |= index->is_filling;
      }
    }
    Add("search_number_of_indexes", call_.keys.layout().indexes);
    Add("search_number_of_attributes", fields);
    Add("search_total_indexed_documents", documents);
    Add("search_background_indexing_status", is_filling ? "IN_PROGRESS" : "NO_ACTIVITY");
    Add("search_writer_queue_size", queued);
    Add("search_graph_backlog", unlinked);
    Add("search_background_jobs", jobs);
    return {};
  }

  void AddIngested(const keyspace::Ingested& ingested) {
    for (const auto& [kind, name] : {std::pair(KeyKind::kHash, "hash"), {KeyKind::kJson, "json"}}) {
      Add(fmt::format("search_ingest_{}_keys", name),
          ingested.keys[static_cast<std::size_t>(kind)]);
      Add(fmt::format("search_backfill_{}_keys", name),
          ingested.backfilled[static_cast<std::size_t>(kind)]);
    }
    std::size_t type = 0;
    for (const std::string_view name : {"tag", "numeric", "text", "vector"}) {
      Add(fmt::format("search_ingest_field_{}", name), ingested.fields[type++]);
    }
  }

  Result<void> AddSearch() {
    WINNOW_TRY(AddIndexes());
    AddMemory("search_");
    const SearchCounters& searches = shared_.searches;
    Add("search_query_queue_size", searches.running.load());
    Add("search_successful_requests_count", searches.successful.load());
    Add("search_failure_requests_count", searches.failed.load());
    Add("search_vector_requests_count", searches.vector.load());
    Add("search_hybrid_requests_count", searches.hybrid.load());
    Add("search_nonvector_requests_count", searches.nonvector.load());
    Add("search_read_cpu_seconds", fmt::format("{:.6f}", Seconds(shared_.keyspace.search_cpu())));
    Add("search_write_backlog", fmt::format("{:.3f}", shared_.keyspace.access().LargestBacklog()));
    if (const auto load = shared_.keyspace.EstimateLoad()) {
      Add("search_writes_per_second", fmt::format("{:.1f}", load->rate));
      Add("search_cpu_per_write_us", fmt::format("{:.1f}", load->cpu_microseconds_per_write));
      Add("search_estimated_write_capacity", fmt::format("{:.0f}", load->capacity));
      Add("search_estimated_write_headroom_percent", fmt::format("{:.1f}", 100 * load->headroom));
    }
    if (!shared_.shows_developer_info) return {};
    const keyspace::CommitCounters commits = shared_.keyspace.committer().counters();
    AddIngested(commits.ingested);
    Add("search_commit_groups", commits.groups);
    Add("search_commit_reruns", commits.reruns);
    return {};
  }

  Result<void> AddKeyspace() {
    for (Db db = 0; db < keyspace::kDatabases; ++db) {
      WINNOW_ASSIGN(const std::optional<TableView> keys, call_.keys.ViewKeys(db));
      if (!keys) continue;
      WINNOW_ASSIGN(const std::uint64_t count, CountRows(*keys, {}, call_.for_queries()));
      std::uint64_t expiring = 0;
      if (Query query; keys->expired_by) {
        WINNOW_ASSIGN(query.filter, keyspace::InRange(keyspace::key_column::kExpires, 0, kNever));
        WINNOW_ASSIGN(expiring, CountRows(*keys, query, call_.for_queries()));
      }
      if (count != 0)
        Add(fmt::format("db{}", db), fmt::format("keys={},expires={}", count, expiring));
    }
    return {};
  }

  Call& call_;
  Shared& shared_;
  std::string text_;
};

}  // namespace

Result<void> Info(Call& call) {
  WINNOW_ASSIGN(const std::string text, InfoText(call).Make());
  call.reply.Verbatim(text);
  return {};
}

}  // namespace winnow::valkey
