#include "support/test_table.h"

#include <algorithm>

namespace winnow {

namespace {

StoreOptions WithoutMerges(StoreOptions options) {
  options.merges = false;
  return options;
}

}  // namespace

void PrintTo(const Neighbor& neighbor, std::ostream* out) {
  *out << fmt::format("{} at {}", neighbor.id, neighbor.distance);
}

IndexOptions Indexed(Metric metric, Quantization quantization) {
  IndexOptions options;
  options.metric = metric;
  options.quantization = quantization;
  return options;
}

SearchOptions Nearest(std::uint32_t k, std::optional<std::uint32_t> ef) {
  return {.k = k, .ef = ef};
}

SearchOptions Exactly(std::uint32_t k) { return {.k = k, .exact = true}; }

std::vector<Neighbor> BruteForce(const Vectors& rows, Metric metric, std::span<const float> query,
                                 std::size_t k) {
  std::vector<const float*> vectors(rows.rows());
  for (std::size_t row = 0; row < vectors.size(); ++row) vectors[row] = rows[row].data();
  std::vector<float> distances(vectors.size());
  DistanceFrom(metric, query).To(vectors, distances.data());
  std::vector<Neighbor> all(vectors.size());
  for (std::size_t row = 0; row < all.size(); ++row) {
    all[row] = {static_cast<std::int64_t>(row), distances[row]};
  }
  k = std::min(k, all.size());
  std::partial_sort(all.data(), all.data() + k, all.data() + all.size(),
                    [](Neighbor a, Neighbor b) {
                      return std::tie(a.distance, a.id) < std::tie(b.distance, b.id);
                    });
  all.resize(k);
  return all;
}

Result<ImportedRows> ImportInto(Store& store, std::string_view table, const Vectors& rows,
                                const IndexOptions& options, std::size_t threads) {
  MemorySource source(rows);
  ThreadPool pool(threads);
  return store.Import(table, source, options, pool, {});
}

TestTable::TestTable(const Vectors& rows, const IndexOptions& options, std::size_t threads,
                     StoreOptions store)
    : store_(Must(Store::Open(runtime_.get(), "db", WithoutMerges(store)))),
      options_(options),
      threads_(threads),
      rows_{rows.dimension, {}} {
  Import(rows);
}

void TestTable::Import(const Vectors& rows) {
  Must(ImportInto(*store_, "t", rows, options_, threads_));
  rows_.Append(rows.values);
  search_ = Must(NeighborSearch::Open(Must(store_->Read("t"))));
}

std::vector<Neighbor> TestTable::Search(std::span<const float> query,
                                        const SearchOptions& options) {
  const std::span<const Neighbor> found = Must(search_->Search(query, options));
  work_ = search_->work();
  return {found.begin(), found.end()};
}

std::vector<Neighbor> TestTable::Truth(std::span<const float> query, std::size_t k) const {
  return BruteForce(rows_, search_->column().index->metric, query, k);
}

double TestTable::Recall(const Vectors& queries, const SearchOptions& options) {
  SearchWork total;
  std::size_t wanted = 0;
  std::size_t found = 0;
  for (std::size_t q = 0; q < queries.rows(); ++q) {
    const std::vector<Neighbor> truth = Truth(queries[q], options.k);
    const std::vector<Neighbor> answer = Search(queries[q], options);
    EXPECT_EQ(answer.size(), truth.size());
    wanted += truth.size();
    for (const Neighbor& neighbor : answer) {
      const float* vector = rows_[static_cast<std::size_t>(neighbor.id)].data();
      float distance = 0;
      DistanceFrom(search_->column().index->metric, queries[q]).To({&vector, 1}, &distance);
      found += distance <= truth.back().distance ? 1 : 0;
      if (options.rescore) {
        EXPECT_EQ(neighbor.distance, distance);
      }
    }
    total += work_;
  }
  work_ = total;
  return static_cast<double>(found) / static_cast<double>(wanted);
}

}  // namespace winnow
