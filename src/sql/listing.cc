#include "sql/listing.h"

#include <algorithm>
#include <numeric>

#include "expr/evaluator.h"

namespace winnow::sql {
namespace {

class ListingStream final : public RowStream, public Inputs {
 public:
  explicit ListingStream(Listing listing)
      : listing_(std::move(listing)), batches_(listing_.columns.size()) {
    for (std::size_t column = 0; column < batches_.size(); ++column) {
      batches_[column].Reset(listing_.columns[column].type, rows());
      for (std::size_t row = 0; row < rows(); ++row) {
        batches_[column].Point(row, listing_.rows[row][column]);
      }
    }
  }

  [[nodiscard]] const std::vector<ResultColumn>& columns() const override {
    return listing_.columns;
  }
  Result<bool> Next(RowBatch& batch) override {
    batch.rows = rows();
    batch.columns.clear();
    for (const Batch& column : batches_) batch.columns.push_back(&column);
    return false;
  }

  [[nodiscard]] std::size_t rows() const override { return listing_.rows.size(); }
  Result<const Batch*> Get(std::size_t input) override { return &batches_[input]; }

 private:
  Listing listing_;
  std::vector<Batch> batches_;
};

bool ComesBefore(const Value& a, const Value& b, const SortKey& key) {
  if (a.is_null() || b.is_null())
    return a.is_null() != b.is_null() && a.is_null() == key.nulls_first;
  const Value& low = key.descending ? b : a;
  const Value& high = key.descending ? a : b;
  return HoldingOf(a.type()) == Holding::kReal ? low.real() < high.real() : low < high;
}

}  // namespace

Result<void> Filter(Listing& listing, const Expression& condition) {
  WINNOW_ASSIGN(const std::vector<Row> passes, Project(listing, {&condition, 1}));
  std::vector<Row> kept;
  for (std::size_t row = 0; row < passes.size(); ++row) {
    if (passes[row][0].integer() != 0) kept.push_back(std::move(listing.rows[row]));
  }
  listing.rows = std::move(kept);
  return {};
}

// A stable sort by each key, from the last to the first.
Result<void> Sort(Listing& listing, std::span<const SortKey> order) {
  for (auto key = order.rbegin(); key != order.rend(); ++key) {
    WINNOW_ASSIGN(const std::vector<Row> values, Project(listing, {&key->value, 1}));
    std::vector<std::size_t> places(values.size());
    std::iota(places.begin(), places.end(), 0);
    std::stable_sort(places.begin(), places.end(), [&](std::size_t a, std::size_t b) {
      return ComesBefore(values[a][0], values[b][0], *key);
    });
    std::vector<Row> sorted;
    sorted.reserve(places.size());
    for (const std::size_t place : places) sorted.push_back(std::move(listing.rows[place]));
    listing.rows = std::move(sorted);
  }
  return {};
}

Result<std::vector<Row>> Project(Listing listing, std::span<const Expression> outputs) {
  std::vector<Row> rows(listing.rows.size());
  if (rows.empty()) return rows;
  ListingStream inputs(std::move(listing));
  for (const Expression& output : outputs) {
    Evaluator evaluator(output);
    WINNOW_ASSIGN(const Batch* values, evaluator.Evaluate(inputs));
    for (std::size_t row = 0; row < rows.size(); ++row) rows[row].push_back(values->Get(row));
  }
  return rows;
}

Schema SchemaOf(const Listing& listing) {
  Schema schema;
  for (const ResultColumn& listed : listing.columns) {
    Column& column = schema.columns.emplace_back();
    column.name = listed.name;
    column.type = listed.type;
  }
  return schema;
}

std::unique_ptr<RowStream> StreamOf(Listing listing) {
  return std::make_unique<ListingStream>(std::move(listing));
}

}  // namespace winnow::sql
