#include "query/row_inputs.h"

#include <map>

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
    return table_.parts[part_].Read(columns[input], rows_, batch, profile_[part_].reads);
  }
  return gatherer_.Read(table_, columns[input], mixed_->addresses, batch, StreamsOf(profile_));
}

std::uint64_t RowInputs::waits() const {
  std::uint64_t waits = 0;
  for (const PartProfile& part : profile_) waits += part.reads.counts.waits;
  return waits;
}

// A failure is left for the real read.
void RowInputs::Scout(std::span<const std::size_t> inputs) {
  constexpr std::size_t kStepsMax = 4;  // Cells, lengths, a dictionary, bytes.
  const std::vector<Column>& columns = table_.schema().columns;
  std::map<std::uint32_t, std::vector<std::uint32_t>> rows;
  for (const RowAddress address : mixed_->addresses) rows[address.part].push_back(address.row);
  std::erase_if(rows, [&](const auto& of) { return table_.parts[of.first].segment() == nullptr; });
  Batch unused;
  for (std::size_t step = 0; step < kStepsMax && !rows.empty(); ++step) {
    std::erase_if(rows, [&](const auto& of) {
      ReadStream& reads = profile_[of.first].reads;
      return !reads.Scout([&] {
        for (const std::size_t input : inputs) {
          if (input >= columns.size()) continue;
          std::ignore = table_.parts[of.first].Read(columns[input], of.second, unused, reads);
        }
      });
    });
    for (const auto& of : rows) profile_[of.first].reads.Drain();
  }
}

}  // namespace winnow
