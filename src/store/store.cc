#include "store/store.h"

#include "io/page_cache.h"
#include "store/import.h"
#include "store/keeper_access.h"
#include "store/live_transaction.h"
#include "vector/scored_node.h"

namespace winnow {

static_assert(kSegmentRowsMax <= kNodesMax);

Store::Store(std::unique_ptr<Core> core) : core_(std::move(core)) {}
Store::~Store() = default;

Result<std::unique_ptr<Store>> Store::Open(const Runtime& runtime, std::string folder,
                                           const StoreOptions& options) {
  if (folder.empty()) return Fail(ErrorCode::kInvalidInput, "the data folder's name is empty");
  while (folder.size() > 1 && folder.back() == '/') folder.pop_back();
  auto opened = std::make_unique<Folder>(
      runtime.files, std::move(folder),
      std::make_shared<PageCache>(runtime.memory, runtime.files.read_queues(),
                                  PageCache::Options{.access = options.access}));
  const TailLimits limits{runtime.memory, options.tail_bytes_max};
  WINNOW_ASSIGN(Recovered recovered, Recover(*opened, limits, options.read_only));
  if (recovered.log.cut && runtime.report) {
    runtime.report(true, *recovered.log.cut +
                             "; it is taken for a write that a crash cut off, and is dropped with "
                             "all that follows it");
  }
  auto core = std::make_unique<Core>(runtime, options, std::move(opened), std::move(recovered));
  if (!options.read_only) {
    // On a full disk this waits for the first write that has room, and reads go on meanwhile.
    if (const Result<void> marked = core->log.Mark(); !marked && core->log.failed()) {
      return Fail(marked.error());
    }
    core->maintenance.Start();
  }
  return std::unique_ptr<Store>(new Store(std::move(core)));
}

Result<void> Store::Close() {
  if (core_->options.read_only) return {};
  core_->maintenance.Stop();
  WINNOW_TRY(core_->sequencer.Sync(core_->sequencer.Newest().at));
  // The log has the rows either way.
  if (const auto flushed = core_->maintenance.FlushClosedTails(); !flushed && runtime().report) {
    runtime().report(true, "the last flush failed: " + flushed.error().message);
  }
  return core_->log.Mark();
}

Result<TableView> Store::Read(std::string_view table) const {
  const Snapshot snapshot = core_->sequencer.Published();
  const SharedTable live = snapshot.catalog->Find(table);
  if (live == nullptr) return snapshot.catalog->NoSuchTable(table);
  return ViewOf(live, snapshot.at, runtime().clock.UnixMilliseconds());
}

Result<std::vector<TableView>> Store::ReadTogether(std::span<const std::string> tables) const {
  const Snapshot snapshot = core_->sequencer.Published();
  std::vector<TableView> views;
  views.reserve(tables.size());
  for (const std::string& table : tables) {
    const SharedTable live = snapshot.catalog->Find(table);
    if (live == nullptr) return snapshot.catalog->NoSuchTable(table);
    views.push_back(ViewOf(live, snapshot.at, runtime().clock.UnixMilliseconds()));
  }
  return views;
}

Table Store::FindTable(std::string_view name) const {
  const SharedTable live = core_->sequencer.Published().catalog->Find(name);
  return live != nullptr ? live->definition : nullptr;
}

std::vector<Table> Store::Tables() const {
  return core_->sequencer.Published().catalog->Definitions();
}

std::shared_ptr<Transaction> Store::Begin(Isolation isolation) {
  return std::make_shared<LiveTransaction>(*core_, isolation);
}

KeeperAccess Store::Keep() { return KeeperAccess(*core_); }

Result<ImportedRows> Store::Import(std::string_view table, VectorSource& source,
                                   const IndexOptions& options, ThreadPool& pool,
                                   const Progress& progress) {
  return winnow::Import(*core_, table, source, options, pool, progress);
}

Result<void> Store::Append(std::string_view table, ThreadPool& pool, const SegmentMaker& make) {
  return winnow::Append(*core_, table, pool, make);
}

void Store::Flush(std::string_view table, Done done) { Request(table, {}, std::move(done)); }

void Store::Optimize(std::string_view table, std::size_t segments, Done done) {
  Request(table, segments, std::move(done));
}

void Store::Request(std::string_view table, std::optional<std::size_t> segments, Done done) {
  if (Result<void> writable = core_->sequencer.CheckWritable(); !writable) return done(writable);
  const Snapshot snapshot = core_->sequencer.Published();
  const SharedTable live = snapshot.catalog->Find(table);
  if (live == nullptr) return done(snapshot.catalog->NoSuchTable(table));
  core_->maintenance.Request(live->definition->id, segments, std::move(done));
}

Result<TableStatus> Store::Status(std::string_view table) const {
  const Snapshot snapshot = core_->sequencer.Published();
  const SharedTable live = snapshot.catalog->Find(table);
  if (live == nullptr) return snapshot.catalog->NoSuchTable(table);
  return StatusOf(*core_, *live, snapshot.at);
}

std::vector<TableReport> Store::Report() const {
  const Snapshot snapshot = core_->sequencer.Published();
  std::vector<TableReport> reports;
  for (const auto& [id, live] : snapshot.catalog->tables()) {
    reports.push_back(ReportOn(*core_, *live, snapshot.at));
  }
  return reports;
}

Result<BackupSummary> Store::BackUp(const std::string& destination, const StopSignal& stop) {
  return winnow::BackUp(*core_, destination, stop);
}

StoreStatus Store::Status() const {
  StoreStatus status;
  status.commits = core_->sequencer.commits();
  status.log_syncs = core_->log.syncs();
  status.log_bytes = core_->log.extent().bytes;
  status.body_bytes = core_->log.bodies().kept_bytes();
  status.throttled_commits = core_->throttle.throttled();
  core_->maintenance.Describe(status);
  if (const Result<void> writable = core_->sequencer.CheckWritable(); !writable) {
    status.write_failure = writable.error().message;
  }
  if (const auto failure = core_->throttle.failure()) status.background_failure = failure->message;
  return status;
}

const Runtime& Store::runtime() const { return core_->runtime; }
const StoreOptions& Store::options() const { return core_->options; }
ReadTally& Store::reads() const { return core_->reads; }
const std::string& Store::path() const { return core_->folder->path(); }
SpillFolder& Store::spills() const { return core_->folder->spills(); }

}  // namespace winnow
