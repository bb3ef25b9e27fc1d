// Each row's sort values are packed into bytes whose plain order is the one that is wanted. Rows
// are sorted in runs as they come and the runs merged as they leave, so that no one step is long.
#include <algorithm>

#include "query/row_source.h"
#include "query/sort_keys.h"

namespace winnow {
namespace {

constexpr std::size_t kRunRows = 16384;

class Sort final : public RowSource {
 public:
  Sort(std::unique_ptr<RowSource> source, const Schema& schema, std::span<const SortKey> order,
       std::uint64_t limit, RowInputs& inputs, const MemoryBudget& memory)
      : source_(std::move(source)),
        by_key_{Expression::Input(schema.key, schema.key_column().type)},
        limit_(limit),
        inputs_(inputs),
        memory_(memory, MemoryUse::kQueries) {
    for (const SortKey& key : order) keys_.push_back({&key, Evaluator(key.value), nullptr});
    keys_.push_back({&by_key_, Evaluator(by_key_.value), nullptr});
  }

  Result<bool> Next(std::size_t wanted, Rows& rows) override {
    if (source_ != nullptr) {
      WINNOW_TRY(Take());
      if (source_ != nullptr) return true;
    }
    const auto later = [&](Run a, Run b) { return entries_[b.next] < entries_[a.next]; };
    if (given_ == 0) std::make_heap(runs_.begin(), runs_.end(), later);
    for (; wanted != 0 && !runs_.empty() && given_ < limit_; --wanted, ++given_) {
      std::pop_heap(runs_.begin(), runs_.end(), later);
      const Entry& entry = entries_[runs_.back().next++];
      rows.addresses.push_back(entry.address);
      if (runs_.back().next == runs_.back().end) {
        runs_.pop_back();
      } else {
        std::push_heap(runs_.begin(), runs_.end(), later);
      }
    }
    return !runs_.empty() && given_ < limit_;
  }

  [[nodiscard]] std::optional<MatchCount> total() const override { return total_; }

 private:
  struct Key {
    const SortKey* key;
    Evaluator evaluator;
    const Batch* values;
  };
  struct Entry {
    std::string_view packed;
    RowAddress address;

    bool operator<(const Entry& other) const { return packed < other.packed; }
  };
  struct Run {
    std::size_t next;
    std::size_t end;
  };

  Result<void> Take() {
    batch_.Clear();
    WINNOW_ASSIGN(const bool more, source_->Next(kBlockRows, batch_));
    if (batch_.size() != 0) WINNOW_TRY(AddBatch());
    if (entries_.size() / 2 > limit_) DropLosers();
    // Once some have been dropped more will be, and sorting those would be wasted.
    const bool early = limit_ >= kRunRows && cutoff_.empty();
    for (std::size_t sorted = runs_.empty() ? 0 : runs_.back().end;
         more ? early && entries_.size() >= sorted + kRunRows : entries_.size() > sorted;) {
      const std::size_t end = std::min(sorted + kRunRows, entries_.size());
      std::sort(entries_.data() + sorted, entries_.data() + end);
      runs_.push_back({std::exchange(sorted, end), end});
    }
    if (!more) total_ = std::exchange(source_, nullptr)->total().value_or(MatchCount{taken_, true});
    return memory_.Resize(arena_.bytes() + entries_.capacity() * sizeof(Entry), "the sort");
  }

  Result<void> AddBatch() {
    taken_ += batch_.size();
    inputs_.Set(batch_);
    for (Key& key : keys_) {
      WINNOW_ASSIGN(key.values, key.evaluator.Evaluate(inputs_));
    }
    for (std::size_t i = 0; i < batch_.size(); ++i) {
      packed_.clear();
      bool loses = false;
      for (std::size_t k = 0; k < keys_.size() && !loses; ++k) {
        PackSortValue(*keys_[k].values, i, *keys_[k].key, packed_);
        loses = !cutoff_.empty() && packed_ > cutoff_;
      }
      if (loses) continue;
      entries_.push_back({arena_.Copy(packed_), batch_.addresses[i]});
    }
    return {};
  }

  void DropLosers() {
    std::nth_element(entries_.data(), entries_.data() + limit_, entries_.data() + entries_.size());
    cutoff_ = entries_[limit_].packed;
    entries_.resize(limit_);
    runs_.clear();
    Arena kept;
    for (Entry& entry : entries_) entry.packed = kept.Copy(entry.packed);
    arena_ = std::move(kept);
  }

  std::unique_ptr<RowSource> source_;  // Null once it has ended.
  const SortKey by_key_;
  const std::uint64_t limit_;
  RowInputs& inputs_;
  Reservation memory_;
  std::vector<Key> keys_;
  Rows batch_;
  std::string packed_;
  std::string cutoff_;  // Of a row that is known not to be among the first limit_.
  Arena arena_;
  std::vector<Entry> entries_;
  std::vector<Run> runs_;
  std::optional<MatchCount> total_;
  std::uint64_t taken_ = 0;
  std::uint64_t given_ = 0;
};

}  // namespace

std::unique_ptr<RowSource> SortRows(std::unique_ptr<RowSource> source, const Schema& schema,
                                    std::span<const SortKey> order, std::uint64_t limit,
                                    RowInputs& inputs, const MemoryBudget& memory) {
  return std::make_unique<Sort>(std::move(source), schema, order, limit, inputs, memory);
}

}  // namespace winnow
