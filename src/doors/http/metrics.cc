#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <iterator>

#include "base/cpu_time.h"
#include "doors/http/reports.h"
#include "expr/parse.h"
#include "sql/engine_state.h"

namespace winnow::http {
namespace {

double InSeconds(Duration time) { return std::chrono::duration<double>(time).count(); }

// One label, whose value stays one whatever it holds.
std::string Label(std::string_view name, std::string_view value) {
  const bool is_text = IsValidUtf8(value);
  std::string label = fmt::format("{}=\"", name);
  for (const char letter : value) {
    if (!is_text && (letter & 0x80) != 0) {
      label += fmt::format("\\\\x{:02x}", static_cast<unsigned char>(letter));
      continue;
    }
    if (letter == '\\' || letter == '"' || letter == '\n') label += '\\';
    label += letter == '\n' ? 'n' : letter;
  }
  return label + '"';
}

class MetricsText {
 public:
  explicit MetricsText(const Site& site) : site_(site), engine_(site.engine.state()) {}

  std::string Make() {
    AddProcess();
    AddClients();
    AddStatements();
    AddWrites();
    AddMemory();
    AddTables();
    return std::move(text_);
  }

 private:
  // Its type follows from its name, by Prometheus's own conventions.
  void Begin(std::string_view name, std::string_view help) {
    name_ = name;
    const char* const type = name.ends_with("_total")              ? "counter"
                             : name.ends_with("_duration_seconds") ? "histogram"
                                                                   : "gauge";
    fmt::format_to(std::back_inserter(text_), "# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  }
  template <class T>
  void Sample(std::string_view labels, T value, std::string_view suffix = {}) {
    fmt::format_to(std::back_inserter(text_), "{}{}{}{}{} {}\n", name_, suffix,
                   labels.empty() ? "" : "{", labels, labels.empty() ? "" : "}", value);
  }
  template <class T>
  void Single(std::string_view name, std::string_view help, T value) {
    Begin(name, help);
    Sample({}, value);
  }

  void AddProcess() {
    Begin("winnow_build_info", "Always 1.");
    Sample(Label("version", WINNOW_VERSION), 1);
    const Clock& clock = engine_.sessions.clock();
    Single("process_start_time_seconds", "When the server began to serve.",
           (clock.UnixTime() - (clock.Elapsed() - engine_.started)) / std::chrono::seconds(1));
    Single("process_cpu_seconds_total", "User and system time.", InSeconds(ProcessCpu()));
    std::error_code error;
    std::size_t descriptors = 0;
    for (std::filesystem::directory_iterator entry("/proc/self/fd", error), end;
         !error && entry != end; entry.increment(error)) {
      ++descriptors;
    }
    if (!error) Single("process_open_fds", "Open files and sockets.", descriptors);
    if (std::FILE* const file = std::fopen("/proc/self/statm", "re")) {
      if (std::size_t pages = 0; std::fscanf(file, "%*u %zu", &pages) == 1) {
        Single("process_resident_memory_bytes", "Mapped files included.", pages * ::getpagesize());
      }
      std::ignore = std::fclose(file);
    }
  }

  void AddClients() {
    std::array<std::uint64_t, kProtocols.size()> open{};
    std::uint64_t running = 0;
    for (const std::shared_ptr<SessionHandle>& session : engine_.sessions.List()) {
      ++open[static_cast<std::size_t>(session->protocol())];
      if (session->activity().statement) ++running;
    }
    Begin("winnow_sessions", "Connections that have a session.");
    for (const Protocol protocol : kProtocols) {
      Sample(Label("protocol", NameOf(protocol)), open[static_cast<std::size_t>(protocol)]);
    }
    Single("winnow_sessions_opened_total", "Sessions so far.", engine_.sessions.total());
    Single("winnow_connections_refused_total", "For max_connections.", site_.refused_connections());
    Single("winnow_login_failures_total", "Wrong names or passwords.", site_.users.failures());
    Single("winnow_statements_running", "Statements and commands that have not ended.", running);
  }

  void AddStatements() {
    std::vector<std::pair<std::string, Latencies::Totals>> all;
    for (const Protocol protocol : kProtocols) {
      for (const bool writes : {false, true}) {
        all.emplace_back(
            Label("protocol", NameOf(protocol)) + "," + Label("kind", writes ? "write" : "read"),
            engine_.sessions.latencies(protocol, writes));
      }
    }
    Begin("winnow_statement_duration_seconds",
          "From a parsed request to its last row, or its sync.");
    for (const auto& [labels, totals] : all) {
      std::uint64_t count = 0;
      for (std::size_t i = 0; i < totals.buckets.size(); ++i) {
        const std::string bound =
            i == Latencies::kBoundsMicroseconds.size()
                ? "+Inf"
                : fmt::to_string(static_cast<double>(Latencies::kBoundsMicroseconds[i]) / 1e6);
        Sample(labels + "," + Label("le", bound), count += totals.buckets[i], "_bucket");
      }
      Sample(labels, InSeconds(totals.time), "_sum");
      Sample(labels, count, "_count");
    }
    Begin("winnow_statement_failures_total", "Those that began, and ended in an error.");
    for (const auto& [labels, totals] : all) Sample(labels, totals.failures);
    Single("winnow_slow_statements_total", "Those that reached query_log_min_msec.",
           engine_.sessions.slow_count());
  }

  void AddWrites() {
    const StoreStatus store = engine_.store.Status();
    Single("winnow_commits_total", "Batches that wrote something.", store.commits);
    Single("winnow_throttled_commits_total", "Those that waited for background work.",
           store.throttled_commits);
    Single("winnow_log_syncs_total", "Syncs of the log.", store.log_syncs);
    Single("winnow_log_bytes", "The log on disk, with the large values of keys.",
           store.log_bytes + store.body_bytes);
    Single("winnow_flushes_total", "Tails that became segments.", store.flushes);
    Single("winnow_merges_total", "Merges of segments.", store.merges);
    Single("winnow_write_headroom_ratio",
           "The share of the capacity for writes that was free in the last ten seconds.",
           site_.write_headroom());
    Single("winnow_writes_stopped", "1 once a failed disk has stopped writes.",
           store.write_failure.empty() ? 0 : 1);
    Single("winnow_background_failing", "1 if the latest flush or merge failed.",
           store.background_failure.empty() ? 0 : 1);
    if (const auto free = engine_.store.runtime().files.FreeBytes(engine_.store.path())) {
      Single("winnow_disk_free_bytes", "On the data folder's disk.", *free);
    }
    if (const std::int64_t when = engine_.backed_up_at; when != 0) {
      Single("winnow_last_backup_timestamp_seconds",
             "When the latest good backup by this process began.", when / 1000);
    }
  }

  void AddMemory() {
    const MemoryBudget& memory = engine_.store.runtime().memory;
    Single("winnow_memory_limit_bytes", "The memory budget.", memory.limit());
    Begin("winnow_memory_used_bytes", "Of that budget.");
    Sample(Label("use", "tails"), memory.used(MemoryUse::kTails));
    Sample(Label("use", "merges"), memory.used(MemoryUse::kMerges));
    Sample(Label("use", "queries"), memory.used(MemoryUse::kQueries));
    Sample(Label("use", "cache"), memory.cached());
    Sample(Label("use", "other"), memory.other());
    const ReadTally& reads = engine_.store.reads();
    Single("winnow_cache_hits_total", "Queries of a table that read nothing from disk.",
           reads.hits.load());
    Single("winnow_cache_misses_total", "Those that did.", reads.misses.load());
    Single("winnow_query_used_bytes_total", "Of rows and indexes, from memory or disk.",
           reads.bytes.load());
    Single("winnow_query_disk_bytes_total", "Those that were read from disk.",
           reads.disk_bytes.load());
  }

  void AddTables() {
    std::vector<TableReport> tables = engine_.store.Report();
    std::erase_if(tables, [](const TableReport& table) { return pg::IsHidden(table.definition); });
    const auto each = [&](std::string_view name, std::string_view help,
                          auto TableStatus::* figure) {
      Begin(name, help);
      for (const TableReport& table : tables)
        Sample(Label("table", table.definition->name), table.status.*figure);
    };
    each("winnow_table_rows", "Live rows.", &TableStatus::rows);
    each("winnow_table_deleted_rows", "Deleted rows that still take room.",
         &TableStatus::deleted_rows);
    each("winnow_table_unlinked_rows", "Rows whose graph is still to be built.",
         &TableStatus::unlinked_rows);
    each("winnow_table_segments", "Segments.", &TableStatus::segments);
    each("winnow_table_disk_bytes", "Of its segments.", &TableStatus::disk_bytes);
    each("winnow_table_tail_bytes", "In memory, and not yet flushed.", &TableStatus::tail_bytes);
    each("winnow_table_cached_bytes", "In the page cache.", &TableStatus::cached_bytes);
    each("winnow_table_backlog_ratio", "Writers are slowed above 0, and held at 1.",
         &TableStatus::backlog);
    Begin("winnow_table_write_cpu_seconds_total", "Of keeping its rows and indexes up to date.");
    for (const TableReport& table : tables) {
      Duration cpu{};
      for (const IndexReport& index : table.indexes) cpu += index.cpu;
      Sample(Label("table", table.definition->name), InSeconds(cpu));
    }
  }

  const Site& site_;
  SqlEngine::State& engine_;
  std::string text_;
  std::string_view name_;
};

}  // namespace

std::string Metrics(const Site& site) { return MetricsText(site).Make(); }

}  // namespace winnow::http
