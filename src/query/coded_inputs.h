#pragma once

#include <array>
#include <map>
#include <optional>

#include "query/row_inputs.h"

namespace winnow {

using BlockCodes = std::array<std::uint32_t, kBlockRows>;

// The inputs of many rows of one block. A coded column is unpacked whole and looked up in a copy of
// its dictionary, which is kept while the stripe lasts. All else comes from a RowInputs.
class CodedInputs final : public Inputs {
 public:
  // All must outlive it.
  CodedInputs(const TableView& table, RowInputs& others, QueryProfile& profile)
      : table_(table), others_(others), profile_(profile) {}

  // `rows` ascend, and must last while they are used.
  void Set(std::uint32_t part, std::span<const std::uint32_t> rows);

  [[nodiscard]] std::size_t rows() const override { return rows_.size(); }
  Result<const Batch*> Get(std::size_t input) override;
  [[nodiscard]] Result<void> CheckStop() const override { return others_.CheckStop(); }

  // Unless the input is no column, or the part does not store it in stripes.
  [[nodiscard]] std::optional<StripeReader> FindStripe(std::size_t input, std::uint32_t part,
                                                       std::uint32_t block) const;
  // Puts the code of each of `rows` at the front of `codes`. It knows nothing of patches.
  static Result<void> ReadCodes(const StripeReader& stripe, std::span<const std::uint32_t> rows,
                                BlockCodes& codes);

 private:
  struct Decoded {
    const Stripe* stripe = nullptr;
    Batch entries;
    Batch values;
    std::uint64_t version = 0;
  };

  const TableView& table_;
  RowInputs& others_;
  QueryProfile& profile_;
  std::uint32_t part_ = 0;
  std::span<const std::uint32_t> rows_;
  std::uint64_t version_ = 0;
  std::map<std::size_t, Decoded> columns_;
  BlockCodes codes_;
};

// Rows whose every input is the same batch.
class OneColumn final : public Inputs {
 public:
  OneColumn(const Batch& values, const StopSignal& stop) : values_(values), stop_(stop) {}

  [[nodiscard]] std::size_t rows() const override { return values_.size(); }
  Result<const Batch*> Get(std::size_t /*input*/) override { return &values_; }
  [[nodiscard]] Result<void> CheckStop() const override { return stop_.Check(); }

 private:
  const Batch& values_;
  const StopSignal& stop_;
};

}  // namespace winnow
