#include <fmt/format.h>

#include <iostream>

#include "base/stopwatch.h"
#include "cli/output.h"
#include "cli/query_batch.h"
#include "probe.h"
#include "query/neighbor_search.h"
#include "query/residency.h"
#include "store/store.h"

namespace winnow {
namespace {

struct ColdRequest {
  std::string access;
  LookAhead look_ahead;
  bool is_cold = false;
  std::uint32_t k = 0;
  std::uint32_t ef = 0;
  std::size_t first = 0;
  std::size_t count = 0;
};

bool Read(ColdRequest& request) {
  return static_cast<bool>(std::cin >> request.access >> request.look_ahead.concurrency >>
                           request.look_ahead.is_remembered >> request.is_cold >> request.k >>
                           request.ef >> request.first >> request.count);
}

Result<void> Serve(TableView table, const Queries& queries, const ColdRequest& request) {
  if (request.first + request.count > queries.count()) {
    return Fail(ErrorCode::kInvalidInput, "only {} queries", queries.count());
  }
  const auto definition = std::make_shared<TableDefinition>(*table.definition);
  definition->schema.access = request.access == "file" ? Access::kCached : Access::kMapped;
  table.definition = definition;
  WINNOW_TRY(Prewarm(table, request.is_cold ? Warmed::kIndex : Warmed::kAll, StopSignal()));
  table.look_ahead = request.look_ahead;
  WINNOW_ASSIGN(const auto search, NeighborSearch::Open(table));
  SearchOptions options;
  options.k = request.k;
  options.ef = request.ef;

  std::vector<std::int64_t> ids;
  std::vector<double> seconds;
  ReadCounts reads;
  for (std::size_t q = request.first; q < request.first + request.count; ++q) {
    if (request.is_cold) Uncache(table);
    const Stopwatch watch;
    WINNOW_ASSIGN(const auto found, search->Search(queries[q], options));
    seconds.push_back(watch.seconds());
    reads += search->reads();
    for (const Neighbor& neighbor : found) ids.push_back(neighbor.id);
  }
  return PrintLine(
      R"({{"ids": [{}], "seconds": [{}], "reads": {}, "disk_bytes": {}, "waits": {}}})",
      fmt::join(ids, ","), fmt::join(seconds, ","), reads.reads, reads.disk_bytes, reads.waits);
}

}  // namespace

Result<void> ProbeCold(const std::string& folder, const std::string& table,
                       const transfer::VectorFile& file) {
  SystemRuntime runtime;
  WINNOW_ASSIGN(const auto store, Store::Open(runtime.get(), folder, {.read_only = true}));
  WINNOW_ASSIGN(const auto source, file.Open());
  WINNOW_ASSIGN(const Queries queries, Queries::Read(*source));
  for (ColdRequest request; Read(request);) {
    WINNOW_ASSIGN(TableView view, store->Read(table));
    WINNOW_TRY(Serve(std::move(view), queries, request));
  }
  return {};
}

}  // namespace winnow
