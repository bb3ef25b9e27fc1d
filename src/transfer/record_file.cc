#include "transfer/record_file.h"

#include <algorithm>

#include "table/schema.h"

namespace winnow::transfer {

Result<std::unique_ptr<RecordFile>> RecordFile::Open(InputStream input,
                                                     std::optional<Format> format,
                                                     const TextOptions& options,
                                                     std::span<const std::string> more_names) {
  WINNOW_ASSIGN(TextInput text, TextInput::Open(std::move(input), options.encoding));
  if (!format) {
    WINNOW_ASSIGN(const std::string_view start, text.Peek(1024));
    const std::size_t first = std::min(start.find_first_not_of(" \t\r\n"), start.size());
    format = start.substr(first).starts_with('{') ? Format::kJsonLines : Format::kCsv;
  }
  if (format == Format::kJsonLines &&
      (options.delimiter || options.quoting || options.header_line || options.keeps_totals)) {
    return Fail(ErrorCode::kInvalidInput,
                "{} is JSON Lines, which take no --delimiter, --quoting, --header or --totals",
                text.name());
  }
  TextOptions settled = options;
  if (format == Format::kTsv && !settled.delimiter) settled.delimiter = '\t';
  WINNOW_ASSIGN(std::unique_ptr<RecordFormat> layout,
                format == Format::kJsonLines ? OpenJsonLines(text) : OpenCsv(text, settled));
  for (const std::string& name : more_names) {
    if (layout->may_gain_names && std::ranges::count(layout->names, name) == 0)
      layout->names.push_back(name);
  }
  if (layout->names.size() > kColumnsMax) {
    return Fail(ErrorCode::kInvalidInput, "{} has {} columns, and the limit is {}", text.name(),
                layout->names.size(), kColumnsMax);
  }
  auto file = std::make_unique<RecordFile>(std::move(text), std::move(layout));
  WINNOW_TRY(file->TakeSample());
  file->NameFields(more_names);
  return file;
}

void RecordFile::NameFields(std::span<const std::string> wanted) {
  for (std::size_t field = 0; field < sample_.width; ++field) {
    if (!format_->names[field].empty()) continue;
    const std::string& name = format_->names[field] = fmt::format("column{}", field + 1);
    bool is_used = std::ranges::count(wanted, name) != 0;
    for (std::size_t row = 0; row < sample_.lines.size(); ++row)
      is_used |= sample_.at(row, field).size != 0;
    if (!is_used) spacers_.push_back(field);
  }
}

Result<void> RecordFile::TakeSample() {
  constexpr std::size_t kBlockBytes = std::size_t{16} << 10;
  sample_.width = format_->names.size();
  for (std::size_t bytes = 0; bytes < kSampleBytes; bytes += unread_.back().text.size()) {
    WINNOW_ASSIGN(std::optional<TextBlock> block, ReadBlock(kBlockBytes));
    if (!block) break;
    unread_.push_back(*block);
    WINNOW_TRY(Append(sampled_.emplace_back(std::move(*block)), sample_));
  }
  return {};
}

Result<std::optional<TextBlock>> RecordFile::ReadBlock(std::size_t bytes) {
  return input_.Next(bytes, [this](std::string_view text) { return format_->FindEnd(text); });
}

Result<std::optional<TextBlock>> RecordFile::NextBlock(std::size_t bytes) {
  if (unread_.empty()) return ReadBlock(bytes);
  TextBlock block = std::move(unread_.front());
  unread_.pop_front();
  return block;
}

Result<void> RecordFile::Append(TextBlock& block, Records& into) const {
  WINNOW_TRY(input_.Check(block.text, block.first_line));
  const Result<void> split = format_->Split(block, into);
  return split ? split : Fail(split.error().code, "{}, {}", name(), split.error().message);
}

Result<void> RecordFile::Split(TextBlock& block, Records& into) const {
  into.cells.clear();
  into.lines.clear();
  WINNOW_TRY(Append(block, into));
  for (const std::size_t field : spacers_) {
    for (std::size_t row = 0; row < into.lines.size(); ++row) {
      if (into.at(row, field).size == 0) continue;
      return Fail(ErrorCode::kInvalidInput,
                  "{0}, line {1}, column {2}: it has a value and no name; pass --type {3}=TYPE or "
                  "--type {3}=skip",
                  name(), into.lines[row], field + 1, format_->names[field]);
    }
  }
  return {};
}

}  // namespace winnow::transfer
