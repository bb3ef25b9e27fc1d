#include "sql/postgres/run/row_store.h"

#include <algorithm>

#include "sql/postgres/types/errors.h"
#include "sql/postgres/types/order.h"

namespace winnow::pg::run {
namespace {

constexpr std::size_t kStoredRowsMax = std::size_t{1} << 31;

Result<void> CheckStoredRows(std::size_t rows, std::string_view purpose) {
  if (rows < kStoredRowsMax) return {};
  return Raise("54000", "{} has more than the limit of {} rows", purpose, kStoredRowsMax);
}

}  // namespace

RowStore::RowStore(const Execution& execution, std::span<const Slot> layout,
                   std::string_view purpose)
    : rows_(execution, layout),
      memory_(execution.queries().memory, MemoryUse::kQueries),
      purpose_(purpose) {
  RowBatch all;
  rows_.Give(all);
  columns_ = std::move(all.columns);
}

void RowStore::Add(std::span<const Batch* const> columns, std::size_t row) {
  for (std::size_t i = 0; i < columns_.size(); ++i) rows_.Copy(i, Datum::Of(*columns[i], row));
  rows_.EndRow();
}

Result<void> RowStore::Account(std::size_t other_bytes) {
  WINNOW_TRY(CheckStoredRows(size(), purpose_));
  return memory_.Resize(rows_.bytes() + rows_.bytes() / 4 + other_bytes, purpose_);
}

std::size_t RowStore::step_rows() const {
  return std::clamp<std::size_t>(size() * kStepBytes / (rows_.bytes() + 1), 1, kStepRows);
}

KeyPacker::KeyPacker(const Execution& execution, std::span<const Slot> layout,
                     std::span<const Slot> slots) {
  for (const Slot slot : slots) {
    AddColumn(std::ranges::find(layout, slot) - layout.begin(), execution.TypeOf(slot));
  }
}

void KeyPacker::AddColumn(std::size_t column, SqlType type, bool is_descending, bool nulls_first) {
  parts_.push_back({column, type, is_descending, nulls_first});
}

std::string_view KeyPacker::Pack(std::span<const Batch* const> columns, std::size_t row,
                                 std::string_view prefix) {
  packed_ = prefix;
  for (const Part& part : parts_) {
    const Datum value = Datum::Of(*columns[part.column], row);
    packed_ += value.is_null == part.nulls_first ? '\0' : '\1';
    if (value.is_null) continue;
    const std::size_t begin = packed_.size();
    AppendOrderKey(part.type, value, packed_);
    if (!part.is_descending) continue;
    for (char& byte : std::span(packed_).subspan(begin)) byte = static_cast<char>(~byte);
  }
  return packed_;
}

std::pair<std::uint32_t, bool> KeyNumbers::Add(std::string_view key) {
  if (const std::optional<std::uint32_t> known = Find(key)) return {*known, false};
  const auto number = static_cast<std::uint32_t>(numbers_.size());
  numbers_.emplace(keys_.Copy(key), number);
  return {number, true};
}

std::optional<std::uint32_t> KeyNumbers::Find(std::string_view key) const {
  const auto found = numbers_.find(key);
  if (found == numbers_.end()) return std::nullopt;
  return found->second;
}

Result<void> KeyNumbers::Account() {
  constexpr std::size_t kBytesPerKey = 64;
  WINNOW_TRY(CheckStoredRows(numbers_.size(), purpose_));
  return memory_.Resize(keys_.bytes() + numbers_.size() * kBytesPerKey, purpose_);
}

void KeySorter::Add(std::string_view key) {
  constexpr std::size_t kRunRows = 16384;
  entries_.push_back({keys_.Copy(key), static_cast<std::uint32_t>(entries_.size())});
  if (entries_.size() - sorted_ >= kRunRows) EndRun();
}

void KeySorter::EndRun() {
  std::sort(entries_.data() + sorted_, entries_.data() + entries_.size());
  runs_.push_back({sorted_, entries_.size()});
  sorted_ = entries_.size();
  std::ranges::push_heap(runs_, [&](Run a, Run b) { return entries_[b.next] < entries_[a.next]; });
}

std::vector<std::uint32_t> KeySorter::KeepFirst(std::size_t count) {
  std::nth_element(entries_.data(), entries_.data() + count, entries_.data() + entries_.size());
  cutoff_ = entries_[count].key;
  entries_.resize(count);
  std::ranges::sort(entries_, {}, &Entry::row);
  std::vector<std::uint32_t> rows;
  Arena kept;
  for (Entry& entry : entries_) {
    entry.key = kept.Copy(entry.key);
    rows.push_back(std::exchange(entry.row, static_cast<std::uint32_t>(rows.size())));
  }
  keys_ = std::move(kept);
  runs_.clear();
  sorted_ = 0;
  return rows;
}

const KeySorter::Entry* KeySorter::Next() {
  if (sorted_ < entries_.size()) EndRun();
  if (runs_.empty()) return nullptr;
  const auto later = [&](Run a, Run b) { return entries_[b.next] < entries_[a.next]; };
  std::ranges::pop_heap(runs_, later);
  const Entry* entry = &entries_[runs_.back().next++];
  if (runs_.back().next == runs_.back().end) {
    runs_.pop_back();
  } else {
    std::ranges::push_heap(runs_, later);
  }
  return entry;
}

}  // namespace winnow::pg::run
