#include "query/coded_inputs.h"

#include "query/fields.h"

namespace winnow {

void CodedInputs::Set(std::uint32_t part, std::span<const std::uint32_t> rows) {
  part_ = part;
  rows_ = rows;
  ++version_;
  others_.Set(part, rows);
}

std::optional<StripeReader> CodedInputs::FindStripe(std::size_t input, std::uint32_t part,
                                                    std::uint32_t block) const {
  const std::vector<Column>& columns = table_.schema().columns;
  if (input >= columns.size()) return std::nullopt;
  return table_.parts[part].FindStripe(columns[input].id, block, profile_[part].reads);
}

Result<void> CodedInputs::ReadCodes(const StripeReader& stripe, std::span<const std::uint32_t> rows,
                                    BlockCodes& codes) {
  WINNOW_TRY(stripe.ReadCodes(rows[0] / kBlockRows, codes));
  if (rows.back() % kBlockRows + 1 == rows.size()) return {};
  for (std::size_t i = 0; i < rows.size(); ++i) codes[i] = codes[rows[i] % kBlockRows];
  return {};
}

Result<const Batch*> CodedInputs::Get(std::size_t input) {
  constexpr std::size_t kRowsMin = kBlockRows / 16;
  constexpr std::size_t kEntriesPerRowMax = 8;
  if (rows_.size() < kRowsMin) return others_.Get(input);
  const std::optional<StripeReader> stripe = FindStripe(input, part_, rows_[0] / kBlockRows);
  if (!stripe || !stripe->is_coded() || stripe->entries() > kEntriesPerRowMax * rows_.size()) {
    return others_.Get(input);
  }
  Decoded& column = columns_[input];
  if (column.version == version_) return &column.values;
  if (column.stripe != &stripe->stripe()) {
    WINNOW_TRY(stripe->ReadEntries(column.entries));
    column.stripe = &stripe->stripe();
  }
  WINNOW_TRY(ReadCodes(*stripe, rows_, codes_));
  GatherValues(column.entries, std::span(codes_).first(rows_.size()), column.values);
  table_.parts[part_].ApplyPatches(table_.schema().columns[input].id, rows_, column.values);
  column.version = version_;
  return &column.values;
}

}  // namespace winnow
