#include "sql/listing.h"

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

}  // namespace

Result<void> Filter(Listing& listing, const Expression& condition) {
  if (listing.rows.empty()) return {};
  ListingStream all(listing);
  Evaluator evaluator(condition);
  WINNOW_ASSIGN(const Batch* passes, evaluator.Evaluate(all));
  std::vector<Row> kept;
  for (std::size_t row = 0; row < listing.rows.size(); ++row) {
    if (passes->Get(row).integer() != 0) kept.push_back(std::move(listing.rows[row]));
  }
  listing.rows = std::move(kept);
  return {};
}

std::unique_ptr<RowStream> StreamOf(Listing listing) {
  return std::make_unique<ListingStream>(std::move(listing));
}

}  // namespace winnow::sql
