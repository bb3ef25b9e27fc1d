#include "query/matcher.h"

#include <algorithm>

#include "query/table_text.h"

namespace winnow {
namespace {

std::optional<std::vector<Value>> KeysIn(const Expression& condition, const Schema& schema) {
  const bool lists =
      condition.kind == Expression::Kind::kIn ||
      (condition.kind == Expression::Kind::kCompare && condition.comparison == Comparison::kEqual);
  if (!lists || condition.arguments[0].kind != Expression::Kind::kInput ||
      condition.arguments[0].input != schema.key) {
    return std::nullopt;
  }
  std::vector<Value> keys;
  for (const Expression& key : std::span(condition.arguments).subspan(1)) {
    if (key.kind != Expression::Kind::kConstant ||
        key.constant.type() != schema.key_column().type) {
      return std::nullopt;
    }
    keys.push_back(key.constant);
  }
  return keys;
}

}  // namespace

std::vector<const Expression*> Conjuncts(const Expression& filter) {
  if (filter.kind != Expression::Kind::kAnd) return {&filter};
  std::vector<const Expression*> all;
  for (const Expression& term : filter.arguments) {
    for (const Expression* condition : Conjuncts(term)) all.push_back(condition);
  }
  return all;
}

Matcher::Matcher(const TableView& table, std::span<const Expression* const> conditions,
                 const std::vector<Value>* keys, QueryProfile& profile, const StopSignal& stop,
                 TableText* text, std::span<TableText* const> text_tests)
    : table_(table), profile_(profile), stop_(stop), text_(text) {
  if (keys != nullptr) keys_ = *keys;
  std::vector<const Expression*> rest;
  for (const Expression* condition : conditions) {
    if (!keys_) {
      keys_ = KeysIn(*condition, table.schema());
      if (keys_) continue;
    }
    rest.push_back(condition);
  }
  if (!rest.empty()) filter_.emplace(table, rest, profile, stop, text_tests);
}

Result<void> Matcher::FindKeys() {
  if (!keyed_rows_.empty()) return {};
  keyed_rows_.resize(table_.parts.size());
  for (const Value& key : *keys_) {
    WINNOW_TRY(stop_.Check());
    WINNOW_ASSIGN(const std::optional<RowAddress> found, table_.FindKey(key, StreamsOf(profile_)));
    if (found) keyed_rows_[found->part].push_back(found->row);
  }
  for (std::vector<std::uint32_t>& rows : keyed_rows_) {
    std::sort(rows.begin(), rows.end());
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  }
  return {};
}

void Matcher::NotePlan(std::uint32_t part) {
  Plan& plan = profile_[part].plan;
  if (plan != Plan::kSkip) return;
  plan = keys_ ? Plan::kKeyLookup : (text_ != nullptr ? Plan::kTextScan : Plan::kScanRows);
}

Result<bool> Matcher::NextBlock(std::uint32_t part, std::uint32_t block,
                                std::vector<std::uint32_t>& rows) {
  if (!keys_) {
    const PartView& view = table_.parts[part];
    if (view.rows() == 0) return false;
    std::array<std::uint64_t, kBlockWords> room;  // Filled as far as it is used.
    WINNOW_ASSIGN(const Words mask, MatchBlock(part, block, room));
    AppendBits(mask, block * kBlockRows, rows);
    return block + 1 < view.blocks();
  }
  WINNOW_TRY(stop_.Check());
  NotePlan(part);
  WINNOW_TRY(FindKeys());
  const std::span<const std::uint32_t> left =
      std::span(keyed_rows_[part]).subspan(std::size_t{block} * kBlockRows);
  const std::span<const std::uint32_t> now =
      left.first(std::min<std::size_t>(left.size(), kBlockRows));
  listed_.assign(now.begin(), now.end());
  WINNOW_TRY(KeepKeyed(part, listed_));
  rows.insert(rows.end(), listed_.begin(), listed_.end());
  return left.size() > now.size();
}

Result<Words> Matcher::MatchBlock(std::uint32_t part, std::uint32_t block,
                                  std::span<std::uint64_t, kBlockWords> room) {
  WINNOW_TRY(stop_.Check());
  NotePlan(part);
  const PartView& view = table_.parts[part];
  const Words mask = view.LiveMask(block, room);
  const std::uint32_t first = block * kBlockRows;
  if (keys_) {
    WINNOW_TRY(FindKeys());
    const std::vector<std::uint32_t>& keyed = keyed_rows_[part];
    listed_.assign(std::ranges::lower_bound(keyed, first),
                   std::ranges::upper_bound(keyed, first + (kBlockRows - 1)));
    WINNOW_TRY(KeepKeyed(part, listed_));
    std::ranges::fill(mask, 0);
    for (const std::uint32_t row : listed_) SetBit(mask, row - first);
    return mask;
  }
  profile_[part].rows_examined += std::min(kBlockRows, view.rows() - first);
  if (text_ != nullptr) {
    WINNOW_TRY(text_->Narrow(part, first, mask));
    if (!AnyBit(mask)) return mask;
  }
  if (filter_) WINNOW_TRY(filter_->Narrow(part, block, mask));
  profile_[part].rows_matched += CountBits(mask);
  return mask;
}

// For live rows that have one of the keys.
Result<void> Matcher::KeepKeyed(std::uint32_t part, std::vector<std::uint32_t>& rows) {
  profile_[part].rows_examined += rows.size();
  if (text_ != nullptr && !rows.empty()) WINNOW_TRY(text_->Keep(part, rows));
  return KeepPassing(part, rows);
}

Result<void> Matcher::Keep(std::uint32_t part, std::vector<std::uint32_t>& rows) {
  if (text_ != nullptr) {
    const std::size_t before = rows.size();
    WINNOW_TRY(text_->Keep(part, rows));
    profile_[part].rows_examined += before - rows.size();
  }
  return KeepButForText(part, rows);
}

Result<void> Matcher::KeepButForText(std::uint32_t part, std::vector<std::uint32_t>& rows) {
  profile_[part].rows_examined += rows.size();
  table_.parts[part].KeepLive(rows);
  if (keys_) {
    WINNOW_TRY(FindKeys());
    const std::vector<std::uint32_t>& keyed = keyed_rows_[part];
    std::erase_if(rows, [&](std::uint32_t row) {
      return !std::binary_search(keyed.begin(), keyed.end(), row);
    });
  }
  return KeepPassing(part, rows);
}

Result<void> Matcher::KeepPassing(std::uint32_t part, std::vector<std::uint32_t>& rows) {
  if (filter_ && !rows.empty()) {
    mask_.resize(DivideUp(rows.size(), 64));
    SetFirstBits(mask_, rows.size());
    WINNOW_TRY(filter_->Narrow(part, rows, mask_));
    std::size_t kept = 0;
    ForEachBit(mask_, [&](std::uint32_t bit) { rows[kept++] = rows[bit]; });
    rows.resize(kept);
  }
  profile_[part].rows_matched += rows.size();
  return {};
}

}  // namespace winnow
