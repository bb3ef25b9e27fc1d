// Orders rows by a score that a search has left. Most parts hold their rows in the order of their
// keys, so keys are read only for ties that row numbers cannot settle.
#include <algorithm>

#include "query/row_source.h"
#include "query/sort_keys.h"

namespace winnow {
namespace {

class Ranked final : public RowSource {
 public:
  Ranked(std::unique_ptr<RowSource> source, const TableView& table, const RowScores& scores,
         std::uint64_t limit, RowInputs& inputs, const MemoryBudget& memory)
      : source_(std::move(source)),
        table_(table),
        scores_(scores),
        limit_(limit),
        inputs_(inputs),
        memory_(memory, MemoryUse::kQueries) {}

  Result<bool> Next(std::size_t wanted, Rows& rows) override {
    if (source_ != nullptr) {
      WINNOW_TRY(Take());
      if (source_ != nullptr) return true;
    }
    const std::size_t end = given_ + std::min(wanted, entries_.size() - given_);
    for (; given_ < end; ++given_) rows.addresses.push_back(entries_[given_].address);
    return given_ < entries_.size();
  }

  [[nodiscard]] std::optional<MatchCount> total() const override { return total_; }

 private:
  using Entry = RowScores::Entry;

  Result<void> Take() {
    batch_.Clear();
    WINNOW_ASSIGN(const bool more, source_->Next(kBlockRows, batch_));
    if (entries_.empty()) entries_.reserve(batch_.size());
    // Both are in the order of addresses.
    const std::vector<Entry>& scored = scores_.entries();
    for (const RowAddress row : batch_.addresses) {
      while (scored[seen_].address.row != row.row || scored[seen_].address.part != row.part) {
        ++seen_;
      }
      entries_.push_back(scored[seen_]);
    }
    WINNOW_TRY(memory_.Resize(entries_.capacity() * sizeof(Entry), "the sort"));
    if (more) return {};
    total_ = std::exchange(source_, nullptr)->total().value_or(MatchCount{entries_.size(), true});
    return Order();
  }

  Result<void> Order() {
    std::ranges::sort(entries_, [](const Entry& a, const Entry& b) {
      if (a.score != b.score) return a.score > b.score;
      return std::pair(a.address.part, a.address.row) < std::pair(b.address.part, b.address.row);
    });
    const std::size_t kept = std::min<std::uint64_t>(limit_, entries_.size());
    for (std::size_t first = 0, end = 0; first < kept; first = end) {
      while (end < entries_.size() && entries_[end].score == entries_[first].score) ++end;
      const std::span tie = std::span(entries_).subspan(first, end - first);
      if (tie.size() > 1 && !IsInKeyOrder(tie)) WINNOW_TRY(OrderByKey(tie));
    }
    entries_.resize(kept);
    return {};
  }

  [[nodiscard]] bool IsInKeyOrder(std::span<const Entry> tie) const {
    const PartView& view = table_.parts[tie.front().address.part];
    return tie.front().address.part == tie.back().address.part &&
           (view.segment() != nullptr || view.part().tail->keys_ascend());
  }

  Result<void> OrderByKey(std::span<Entry> tie) {
    const Schema& schema = table_.schema();
    const SortKey by_key{Expression::Input(schema.key, schema.key_column().type)};
    Evaluator evaluator(by_key.value);
    std::vector<std::pair<std::string, RowAddress>> keyed;
    std::size_t bytes = entries_.capacity() * sizeof(Entry);
    for (std::size_t first = 0; first < tie.size(); first += kBlockRows) {
      batch_.Clear();
      for (const Entry& entry :
           tie.subspan(first, std::min<std::size_t>(kBlockRows, tie.size() - first))) {
        batch_.addresses.push_back(entry.address);
      }
      inputs_.Set(batch_);
      WINNOW_ASSIGN(const Batch* const keys, evaluator.Evaluate(inputs_));
      for (std::size_t i = 0; i < batch_.size(); ++i) {
        PackSortValue(*keys, i, by_key, keyed.emplace_back("", batch_.addresses[i]).first);
        bytes += sizeof(keyed[0]) + keyed.back().first.size();
      }
      WINNOW_TRY(memory_.Resize(bytes, "the sort"));
    }
    std::ranges::sort(keyed, {}, &decltype(keyed)::value_type::first);
    for (std::size_t i = 0; i < tie.size(); ++i) tie[i].address = keyed[i].second;
    return {};
  }

  std::unique_ptr<RowSource> source_;  // Null once it has ended.
  const TableView& table_;
  const RowScores& scores_;
  const std::uint64_t limit_;
  RowInputs& inputs_;
  Reservation memory_;
  Rows batch_;
  std::vector<Entry> entries_;
  std::optional<MatchCount> total_;
  std::size_t seen_ = 0;
  std::size_t given_ = 0;
};

}  // namespace

std::unique_ptr<RowSource> RankRows(std::unique_ptr<RowSource> source, const TableView& table,
                                    const RowScores& scores, std::uint64_t limit, RowInputs& inputs,
                                    const MemoryBudget& memory) {
  return std::make_unique<Ranked>(std::move(source), table, scores, limit, inputs, memory);
}

}  // namespace winnow
