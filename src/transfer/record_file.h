#pragma once

#include <algorithm>
#include <deque>

#include "transfer/records.h"

namespace winnow::transfer {

// A user's CSV, TSV or JSON Lines, open at its first row.
class RecordFile {
 public:
  // `more_names` are fields that rows may have although none at the start does.
  static Result<std::unique_ptr<RecordFile>> Open(InputStream input, std::optional<Format> format,
                                                  const TextOptions& options,
                                                  std::span<const std::string> more_names);
  RecordFile(TextInput input, std::unique_ptr<RecordFormat> format)
      : input_(std::move(input)), format_(std::move(format)) {}

  [[nodiscard]] const std::string& name() const { return input_.name(); }
  [[nodiscard]] const InputStream& stream() const { return input_.stream(); }
  [[nodiscard]] const RecordFormat& format() const { return *format_; }
  // The rows at its start, which NextBlock() still gives.
  [[nodiscard]] const Records& sample() const { return sample_; }

  // Whether a field has neither a name nor, in the sample, any value. It may then never have one.
  [[nodiscard]] bool IsSpacer(std::size_t field) const {
    return std::ranges::count(spacers_, field) != 0;
  }

  // Of about `bytes`. Unset at the end.
  Result<std::optional<TextBlock>> NextBlock(std::size_t bytes);
  // Replaces what `into` holds. Any thread may call it.
  Result<void> Split(TextBlock& block, Records& into) const;

 private:
  Result<void> TakeSample();
  void NameFields(std::span<const std::string> wanted);
  Result<void> Append(TextBlock& block, Records& into) const;
  Result<std::optional<TextBlock>> ReadBlock(std::size_t bytes);

  TextInput input_;
  const std::unique_ptr<RecordFormat> format_;
  std::deque<TextBlock> unread_;
  std::deque<TextBlock> sampled_;  // Their copies, which `sample_` points into.
  Records sample_;
  std::vector<std::size_t> spacers_;
};

}  // namespace winnow::transfer
