#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "base/stopwatch.h"
#include "cli/output.h"
#include "cli/query_batch.h"
#include "probe.h"
#include "query/knn.h"
#include "query/residency.h"
#include "store/store.h"
#include "table/live_table.h"

namespace winnow {
namespace {

constexpr std::uint32_t kOversampling = 3;

// Searches the one segment of a warm table.
class RescoringProbe {
 public:
  RescoringProbe(TableView table, std::size_t column)
      : table_(std::move(table)),
        column_(table_.schema().columns[column]),
        matcher_(table_, {}, nullptr, profile_, never_) {}

  Result<void> Open() {
    WINNOW_ASSIGN(const Warmth warmth, Prewarm(table_, Warmed::kAll, never_));
    StartProfile(table_, profile_);
    WINNOW_TRY(scope_.Bind(matcher_, column_, {}));
    if (warmth.left_out_bytes != 0 || scope_.order.size() != 1 || part().map == nullptr) {
      return Fail(ErrorCode::kInvalidInput, "the table must be one segment that fits in memory");
    }
    buffer_.resize(part().raw->dimension());
    node_of_.resize(part().raw->rows());
    for (std::uint32_t node = 0; node < part().codes->nodes(); ++node) {
      for (const std::uint32_t row : part().map->RowsOf(node)) node_of_[row] = node;
    }
    return {};
  }

  Result<void> Serve(std::string_view mode, std::uint32_t k, const Queries& queries) {
    std::vector<std::uint32_t> rows;
    rescoring_seconds_ = 0;
    std::uint64_t vectors = 0;
    const Stopwatch watch;
    for (std::size_t q = 0; q < (mode == "scan" ? 1 : queries.count()); ++q) {
      StartProfile(table_, profile_);
      WINNOW_ASSIGN(const auto found, Search(mode, k, queries[q]));
      for (const NearRow& row : found) rows.push_back(row.address.row);
      vectors += profile_[scope_.order[0]].search.vectors_read;
    }
    const double seconds = watch.seconds();
    return PrintLine(R"({{"rows": [{}], "seconds": {}, "rescoring_seconds": {}, "bytes": {}}})",
                     fmt::join(rows, ","), seconds, rescoring_seconds_,
                     vectors * part().raw->vector_bytes());
  }

 private:
  [[nodiscard]] const PartVectors& part() const { return scope_.parts[scope_.order[0]]; }

  Result<std::span<const NearRow>> Search(std::string_view mode, std::uint32_t k,
                                          std::span<const float> query) {
    const std::uint32_t wide = kOversampling * k;
    if (mode == "scan") return knn_.Scan(matcher_, column_, query, k);
    if (mode == "search") {
      return knn_.Search(matcher_, column_, query,
                         {.k = k, .ef = wide, .oversampling = kOversampling});
    }
    WINNOW_ASSIGN(const auto found,
                  knn_.Search(matcher_, column_, query, {.k = wide, .ef = wide, .rescore = false}));
    WINNOW_TRY(scope_.Bind(matcher_, column_, query));
    candidates_.clear();
    for (const NearRow& row : found) {
      const std::uint32_t node = node_of_[row.address.row];
      if (part().RowOf(node) == row.address.row) {
        candidates_.push_back({row.address.part, node, 0, 0});
      }
    }
    nearest_.Reset(k);
    const Stopwatch watch;
    WINNOW_TRY(mode == "batches" ? rescorer_.Rescore(scope_, candidates_, nearest_)
                                 : RescoreOneByOne());
    rescoring_seconds_ += watch.seconds();
    return nearest_.Finish(matcher_);
  }

  Result<void> RescoreOneByOne() {
    const VectorColumn& raw = *part().raw;
    Lease values(raw.values(), scope_.reads(scope_.order[0]));
    const std::array<const float*, 1> copy = {buffer_.data()};
    for (Candidate& one : candidates_) {
      const std::uint32_t row = part().RowOf(one.node);
      const float* stored = nullptr;
      WINNOW_TRY(raw.Gather(values, {&row, 1}, &stored, {}));
      std::copy_n(stored, buffer_.size(), buffer_.data());
      values.Release();
      scope_.exact.To(copy, &one.distance);
      WINNOW_TRY(nearest_.OfferNode(scope_, one.part, one.node, one.distance));
    }
    return {};
  }

  const TableView table_;
  const Column& column_;
  const StopSignal never_;
  QueryProfile profile_;
  Matcher matcher_;
  Knn knn_;
  KnnScope scope_;
  Rescorer rescorer_;
  NearestRows nearest_;
  std::vector<Candidate> candidates_;
  std::vector<std::uint32_t> node_of_;
  std::vector<float> buffer_;
  double rescoring_seconds_ = 0;
};

}  // namespace

Result<void> ProbeRescoring(const std::string& folder, const std::string& table,
                            const transfer::VectorFile& file) {
  SystemRuntime runtime;
  WINNOW_ASSIGN(const auto store, Store::Open(runtime.get(), folder, {.read_only = true}));
  WINNOW_ASSIGN(const auto source, file.Open());
  WINNOW_ASSIGN(const Queries queries, Queries::Read(*source));
  WINNOW_ASSIGN(TableView view, store->Read(table));
  WINNOW_ASSIGN(const std::size_t column, FindSoleVectorColumn(view.schema()));
  RescoringProbe probe(std::move(view), column);
  WINNOW_TRY(probe.Open());
  std::string mode;
  for (std::uint32_t k = 0; std::cin >> mode >> k;) WINNOW_TRY(probe.Serve(mode, k, queries));
  return {};
}

}  // namespace winnow
