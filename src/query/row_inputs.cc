#include "query/row_inputs.h"

#include "query/derived_inputs.h"

namespace winnow {

void RowInputs::Set(const Rows& rows) {
  mixed_ = &rows;
  valid_ = 0;
}

void RowInputs::Set(std::uint32_t part, std::span<const std::uint32_t> rows) {
  mixed_ = nullptr;
  part_ = part;
  rows_ = rows;
  valid_ = 0;
}

Result<const Batch*> RowInputs::Get(std::size_t input) {
  for (std::size_t i = 0; i < valid_; ++i) {
    if (reads_[i].input == input) return reads_[i].batch.get();
  }
  if (valid_ == reads_.size()) reads_.push_back({input, std::make_unique<Batch>()});
  Read& read = reads_[valid_];
  read.input = input;
  WINNOW_TRY(Fill(input, *read.batch));
  ++valid_;
  return read.batch.get();
}

Result<void> RowInputs::Fill(std::size_t input, Batch& batch) {
  const std::vector<Column>& columns = table_.schema().columns;
  if (input >= columns.size()) {
    if (derived_ == nullptr) return Fail(ErrorCode::kInvalidInput, "only columns can be read here");
    if (mixed_ != nullptr) return derived_->Fill(input, mixed_->addresses, batch);
    std::vector<RowAddress> addresses;
    addresses.reserve(rows_.size());
    for (const std::uint32_t row : rows_) addresses.push_back({part_, row});
    return derived_->Fill(input, addresses, batch);
  }
  if (mixed_ == nullptr) {
    return table_.parts[part_].Read(columns[input], rows_, batch, profile_[part_].bytes_read);
  }
  bytes_read_.assign(profile_.size(), 0);
  WINNOW_TRY(gatherer_.Read(table_, columns[input], mixed_->addresses, batch, bytes_read_));
  for (std::size_t part = 0; part < profile_.size(); ++part) {
    profile_[part].bytes_read += bytes_read_[part];
  }
  return {};
}

}  // namespace winnow
