#pragma once

#include <memory>
#include <ostream>
#include <vector>

#include "query/neighbor_search.h"
#include "store/store.h"
#include "support/check.h"
#include "support/test_runtime.h"
#include "support/vectors.h"

namespace winnow {

inline constexpr std::array kMetrics = {Metric::kL2, Metric::kInnerProduct, Metric::kCosine};
inline constexpr std::array kQuantizations = {Quantization::kAuto, Quantization::k1Bit,
                                              Quantization::k4Bit, Quantization::k8Bit,
                                              Quantization::kNone};

void PrintTo(const Neighbor& neighbor, std::ostream* out);

IndexOptions Indexed(Metric metric, Quantization quantization = Quantization::kAuto);
SearchOptions Nearest(std::uint32_t k, std::optional<std::uint32_t> ef = std::nullopt);
SearchOptions Exactly(std::uint32_t k);

// The k nearest of `rows` by a sort of every distance. It shares only the kernels with the engine.
std::vector<Neighbor> BruteForce(const Vectors& rows, Metric metric, std::span<const float> query,
                                 std::size_t k);

Result<ImportedRows> ImportInto(Store& store, std::string_view table, const Vectors& rows,
                                const IndexOptions& options = {}, std::size_t threads = 1);

// A table on a disk in memory, and a copy of its rows to judge its answers by.
class TestTable {
 public:
  explicit TestTable(const Vectors& rows, const IndexOptions& options = {}, std::size_t threads = 2,
                     StoreOptions store = {});

  void Import(const Vectors& rows);

  std::vector<Neighbor> Search(std::span<const float> query, const SearchOptions& options = {});
  [[nodiscard]] std::vector<Neighbor> Truth(std::span<const float> query, std::size_t k) const;
  // The share of answers that are as near as the true k-th. It also sums the work.
  double Recall(const Vectors& queries, const SearchOptions& options = {});

  // Of the last Search() or Recall().
  [[nodiscard]] SearchWork work() const { return work_; }
  [[nodiscard]] const TableView& view() const { return search_->table(); }
  // Of segment i.
  [[nodiscard]] CodeSet code_set(std::size_t i = 0) const {
    return Must(view().parts[i].segment()->vectors[0].codes->Load());
  }
  [[nodiscard]] Graph graph(std::size_t i = 0) const {
    return Must(view().parts[i].segment()->vectors[0].graph->Load());
  }
  [[nodiscard]] std::string codes(std::size_t i = 0) const {
    return code_set(i).codebook->Describe();
  }
  [[nodiscard]] NeighborSearch& search() const { return *search_; }
  MemoryFileSystem& files() { return runtime_.files(); }

 private:
  TestRuntime runtime_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<NeighborSearch> search_;
  IndexOptions options_;
  std::size_t threads_;
  Vectors rows_;
  SearchWork work_;
};

}  // namespace winnow
