#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "base/stopwatch.h"
#include "cli/output.h"
#include "cli/query_batch.h"
#include "probe.h"
#include "query/neighbor_search.h"
#include "store/store.h"
#include "vector/dispatch.h"

namespace winnow {
namespace {

struct Request {
  std::string mode;
  SearchOptions options;
  std::size_t threads = 1;
  std::size_t queries = 0;
  std::size_t passes = 0;
};

struct Work {
  SearchWork search;
  std::uint64_t bytes = 0;  // The public API does not report them.
};

class Probe {
 public:
  Probe(Database database, std::string table, TableView view, Queries queries)
      : database_(std::move(database)),
        table_(std::move(table)),
        view_(std::move(view)),
        queries_(std::move(queries)) {}

  Result<void> Describe() {
    WINNOW_ASSIGN(const Searcher searcher, database_.NewSearcher(table_));
    const TableInfo info = searcher.table();
    return PrintLine(R"({{"raw_bytes": {}, "index_bytes": {}, "codes": "{}", "kernels": "{}"}})",
                     info.raw_bytes, info.index_bytes, info.codes, BestKernels().name);
  }

  Result<void> Serve(const Request& request) {
    if (request.mode == "batch") return ServeBatch(request);
    while (searchers_.size() < request.threads) {
      WINNOW_ASSIGN(Searcher searcher, database_.NewSearcher(table_));
      searchers_.push_back(std::move(searcher));
      WINNOW_ASSIGN(plain_.emplace_back(), NeighborSearch::Open(view_));
    }
    const std::size_t k = request.options.k;
    std::vector<std::int64_t> ids(request.queries * k, -1);
    std::vector<Work> works(request.queries);
    ThreadPool pool(request.threads);
    const Stopwatch watch;
    for (std::size_t pass = 0; pass < request.passes; ++pass) {
      WINNOW_TRY(pool.TryEach(request.queries, 4, [&](ThreadPool::Chunk chunk) -> Result<void> {
        for (std::size_t q = chunk.begin; q < chunk.end; ++q) {
          WINNOW_ASSIGN(works[q], Search(request, q, chunk.thread, &ids[q * k]));
        }
        return {};
      }));
    }
    const double seconds = watch.seconds();
    SearchWork total;
    std::uint64_t bytes = 0;
    for (const Work& work : works) {
      total += work.search;
      bytes += work.bytes;
    }
    return PrintLine(
        R"({{"seconds": {}, "nodes_expanded": {}, "codes_scored": {}, "vectors_read": {}, )"
        R"("bytes": {}, "ids": [{}]}})",
        seconds, total.nodes_expanded, total.codes_scored, total.vectors_read, bytes,
        fmt::join(ids, ","));
  }

 private:
  Result<Work> Search(const Request& request, std::size_t q, std::size_t thread,
                      std::int64_t* ids) {
    if (request.mode == "walk" || request.mode == "exact") {
      WINNOW_ASSIGN(const auto answer, searchers_[thread].Search(queries_[q], request.options));
      for (const Neighbor& found : answer) *ids++ = found.id;
      return Work{.search = searchers_[thread].work()};
    }
    NeighborSearch& plain = *plain_[thread];
    WINNOW_ASSIGN(const auto answer, request.mode == "scan"
                                         ? plain.Scan(queries_[q], request.options.k)
                                         : plain.Search(queries_[q], request.options));
    for (const Neighbor& found : answer) *ids++ = found.id;
    return Work{.search = plain.work(), .bytes = plain.reads().bytes};
  }

  Result<void> ServeBatch(const Request& request) {
    if (request.queries != queries_.count()) {
      return Fail(ErrorCode::kInvalidInput, "a batch is all {} queries", queries_.count());
    }
    const std::size_t k = request.options.k;
    std::vector<std::int64_t> ids(request.queries * k, -1);
    const auto take = [&](std::size_t q, std::span<const Answer> answers) -> Result<void> {
      for (const Answer& answer : answers) {
        std::ranges::transform(answer, &ids[q++ * k], &Neighbor::id);
      }
      return {};
    };
    ThreadPool pool(request.threads);
    WINNOW_ASSIGN(QueryRunner runner, QueryRunner::Make(database_, table_, pool));
    const Stopwatch watch;
    for (std::size_t pass = 0; pass < request.passes; ++pass) {
      WINNOW_TRY(runner.Run(queries_, request.options, take));
    }
    const double seconds = watch.seconds();
    return PrintLine(R"({{"seconds": {}, "ids": [{}]}})", seconds, fmt::join(ids, ","));
  }

  Database database_;
  std::string table_;
  TableView view_;  // The same table, for what the public API lacks.
  Queries queries_;
  std::vector<Searcher> searchers_;  // These two are for each thread.
  std::vector<std::unique_ptr<NeighborSearch>> plain_;
};

}  // namespace

Result<void> ProbeApi(const std::string& folder, const std::string& table,
                      const transfer::VectorFile& file) {
  SystemRuntime runtime;
  WINNOW_ASSIGN(const auto store, Store::Open(runtime.get(), folder, {.read_only = true}));
  WINNOW_ASSIGN(TableView view, store->Read(table));
  WINNOW_ASSIGN(Database database, Database::Open(folder, {.read_only = true}));
  WINNOW_ASSIGN(const auto source, file.Open());
  WINNOW_ASSIGN(Queries queries, Queries::Read(*source));
  const std::size_t count = queries.count();
  Probe probe(std::move(database), table, std::move(view), std::move(queries));
  WINNOW_TRY(probe.Describe());

  Request request;
  SearchOptions& options = request.options;
  for (std::uint32_t ef = 0; std::cin >> request.mode >> options.k >> ef >> request.threads >>
                             request.queries >> request.passes;) {
    options.ef = ef == 0 ? std::nullopt : std::optional(ef);
    options.exact = request.mode == "exact" || request.mode == "count_exact";
    if (request.queries > count) return Fail(ErrorCode::kInvalidInput, "only {} queries", count);
    WINNOW_TRY(probe.Serve(request));
  }
  return {};
}

}  // namespace winnow
