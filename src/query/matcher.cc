#include "query/matcher.h"

#include <algorithm>

namespace winnow {
namespace {

using Kind = Expression::Kind;

std::optional<std::vector<Value>> KeysIn(const Expression& condition, const Schema& schema) {
  const bool lists = condition.kind == Kind::kIn || (condition.kind == Kind::kCompare &&
                                                     condition.comparison == Comparison::kEqual);
  if (!lists || condition.arguments[0].kind != Kind::kInput ||
      condition.arguments[0].input != schema.key) {
    return std::nullopt;
  }
  std::vector<Value> keys;
  for (const Expression& key : std::span(condition.arguments).subspan(1)) {
    if (key.kind != Kind::kConstant || key.constant.type() != schema.key_column().type) {
      return std::nullopt;
    }
    keys.push_back(key.constant);
  }
  return keys;
}

}  // namespace

std::vector<const Expression*> Conjuncts(const Expression& filter) {
  if (filter.kind != Kind::kAnd) return {&filter};
  std::vector<const Expression*> all;
  for (const Expression& term : filter.arguments) {
    for (const Expression* condition : Conjuncts(term)) all.push_back(condition);
  }
  return all;
}

Matcher::Matcher(const TableView& table, std::span<const Expression* const> conditions,
                 const std::vector<Value>* keys, QueryProfile& profile, const StopSignal& stop)
    : table_(table), profile_(profile), stop_(stop) {
  if (keys != nullptr) keys_ = *keys;
  std::vector<const Expression*> rest;
  for (const Expression* condition : conditions) {
    if (!keys_) {
      keys_ = KeysIn(*condition, table.schema());
      if (keys_) continue;
    }
    rest.push_back(condition);
  }
  if (!rest.empty()) filter_.emplace(table, rest, profile, stop);
}

Result<void> Matcher::FindKeys() {
  if (!keyed_rows_.empty()) return {};
  keyed_rows_.resize(table_.parts.size());
  for (const Value& key : *keys_) {
    WINNOW_TRY(stop_.Check());
    WINNOW_ASSIGN(const std::optional<RowAddress> found, table_.FindKey(key));
    if (found) keyed_rows_[found->part].push_back(found->row);
  }
  for (std::vector<std::uint32_t>& rows : keyed_rows_) {
    std::sort(rows.begin(), rows.end());
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  }
  return {};
}

Result<bool> Matcher::NextBlock(std::uint32_t part, std::uint32_t block,
                                std::vector<std::uint32_t>& rows) {
  WINNOW_TRY(stop_.Check());
  PartProfile& profile = profile_[part];
  if (profile.plan == Plan::kSkip) profile.plan = keys_ ? Plan::kKeyLookup : Plan::kScanRows;
  if (keys_) {
    WINNOW_TRY(FindKeys());
    const std::span<const std::uint32_t> left =
        std::span(keyed_rows_[part]).subspan(std::size_t{block} * kBlockRows);
    const std::span<const std::uint32_t> now =
        left.first(std::min<std::size_t>(left.size(), kBlockRows));
    listed_.assign(now.begin(), now.end());
    profile.rows_examined += listed_.size();
    WINNOW_TRY(KeepPassing(part, listed_));
    rows.insert(rows.end(), listed_.begin(), listed_.end());
    return left.size() > now.size();
  }
  const PartView& view = table_.parts[part];
  if (view.rows() == 0) return false;
  std::array<std::uint64_t, kBlockWords> room;  // Filled as far as it is used.
  const Words mask = view.LiveMask(block, room);
  const std::uint32_t first = block * kBlockRows;
  profile.rows_examined += std::min(kBlockRows, view.rows() - first);
  if (filter_) WINNOW_TRY(filter_->Narrow(part, block, mask));
  const std::size_t before = rows.size();
  AppendBits(mask, first, rows);
  profile.rows_matched += rows.size() - before;
  return block + 1 < view.blocks();
}

Result<void> Matcher::Keep(std::uint32_t part, std::vector<std::uint32_t>& rows) {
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
