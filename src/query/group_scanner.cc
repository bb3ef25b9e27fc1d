#include "query/group_scanner.h"

#include <algorithm>
#include <numeric>

namespace winnow {
namespace {

constexpr std::uint32_t kMorselBlocks = 16;
// A step's work, where a block that is handled as codes counts one.
constexpr std::size_t kStepWork = 128;
constexpr std::size_t kPlainBlockWork = 16;
constexpr std::size_t kTableWork = 32;

constexpr std::size_t kSlotsMax = 65536;
constexpr std::size_t kSlottedRowsMin = 32;  // Fewer are not worth unpacking their block.
constexpr std::size_t kRowsPerTalliedEntryMin = 8;
// Neighbouring rows are counted in different copies, so that none waits for the last one's store.
constexpr std::size_t kTallyCopies = 4;
constexpr std::uint32_t kUnknownGroup = ~std::uint32_t{0};
constexpr std::uint32_t kSoughtGroup = kUnknownGroup - 1;

}  // namespace

Morsels::Morsels(const TableView& table, const GroupPlan& plan)
    : table_(table), blocks_(plan.tallied ? kStripeBlocks : kMorselBlocks) {}

std::size_t Morsels::threads_max() const {
  constexpr std::size_t kThreadRowsMin = std::size_t{4} * kBlockRows;
  std::size_t morsels = 0;
  for (const PartView& part : table_.parts) morsels += DivideUp(part.blocks(), blocks_);
  return std::min(morsels, table_.live_rows() / kThreadRowsMin);
}

std::optional<Morsel> Morsels::Take() {
  const std::scoped_lock lock(mutex_);
  for (; last_.part < table_.parts.size(); last_ = {last_.part + 1, 0, 0}) {
    const std::uint32_t blocks = table_.parts[last_.part].blocks();
    if (last_.end == blocks) continue;
    last_ = {last_.part, last_.end, std::min(last_.end + blocks_, blocks)};
    return last_;
  }
  return std::nullopt;
}

GroupScanner::GroupScanner(const TableView& table, const GroupPlan& plan, Selection& selection,
                           Morsels* morsels, const QueryContext& context, std::size_t room_bytes)
    : table_(table),
      plan_(plan),
      selection_(selection),
      morsels_(morsels),
      stop_(context.stop),
      groups_(plan, context, room_bytes),
      inputs_(table, selection.inputs(), selection.profile()) {
  if (morsels == nullptr) source_ = selection.Unordered();
}

Result<bool> GroupScanner::Step() {
  for (work_ = 0; work_ < kStepWork;) {
    WINNOW_TRY(stop_.Check());
    if (groups_.is_busy()) {
      WINNOW_TRY(groups_.Work());
      work_ += kTableWork;
    } else if (is_closed_) {
      return false;
    } else if (source_ != nullptr) {
      WINNOW_TRY(TakeListedRows());
    } else if (morsel_.block != morsel_.end) {
      WINNOW_TRY(ScanBlock());
    } else if (const std::optional<Morsel> next = morsels_ ? morsels_->Take() : std::nullopt) {
      morsel_ = *next;
      WINNOW_TRY(StartMorsel());
    } else {
      groups_.Close();
      is_closed_ = true;
    }
  }
  return true;
}

Result<void> GroupScanner::TakeListedRows() {
  work_ += kPlainBlockWork;
  listed_.Clear();
  WINNOW_ASSIGN(const bool more, source_->Next(kBlockRows, listed_));
  if (!more) source_.reset();
  if (listed_.size() == 0) return {};
  selection_.inputs().Set(listed_);
  return groups_.Add({selection_.inputs(), {}, listed_.addresses});
}

Result<void> GroupScanner::StartMorsel() {
  ++work_;
  way_ = Way::kPlain;
  stripes_.clear();
  if (plan_.weighs_rows && plan_.inputs.empty() && selection_.keeps_all()) {
    const bool is_first = std::exchange(morsel_.block, morsel_.end) == 0;
    return AddCount(is_first ? table_.parts[morsel_.part].live_rows() : 0);
  }
  const std::optional<StripeReader> stripe =
      plan_.tallied ? inputs_.FindStripe(*plan_.tallied, morsel_.part, morsel_.block)
                    : std::nullopt;
  if (stripe && stripe->entries() != 0 && plan_.filters_only_tallied &&
      selection_.matcher().only_filters()) {
    WINNOW_ASSIGN(const bool is_counted, CountByIndex(*stripe));
    if (is_counted) return {};
  }
  if (stripe && stripe->is_coded() && !plan_.inputs.empty() &&
      kRowsPerTalliedEntryMin * stripe->entries() <= stripe->rows()) {
    way_ = Way::kTally;
    stripes_.push_back(*stripe);
    counts_.assign(kTallyCopies * (stripe->entries() + 1), 0);
  } else {
    PrepareSlots();
  }
  return {};
}

// Says whether it could, and otherwise adds nothing.
Result<bool> GroupScanner::CountByIndex(const StripeReader& stripe) {
  work_ += 1 + kPlainBlockWork * stripe.entries() / kBlockRows;
  WINNOW_TRY(stripe.ReadCounts(counts_));
  WINNOW_ASSIGN(const bool is_exact, UncountChanged(stripe));
  if (!is_exact) return false;
  WINNOW_TRY(WeighEntries(stripe));
  if (plan_.query.filter && !weights_.empty()) {
    if (!filter_) filter_.emplace(*plan_.query.filter);
    OneColumn entries(entries_, stop_);
    const Result<const Batch*> truth = filter_->Evaluate(entries);
    // A scan takes the terms in another order, and so may never meet the error.
    if (!truth) return false;
    std::size_t kept = 0;
    for (std::size_t i = 0; i < places_.size(); ++i) {
      places_[kept] = places_[i];
      weights_[kept] = weights_[i];
      kept += (*truth)->nulls[i] == 0 && (*truth)->integers[i] != 0 ? 1 : 0;
    }
    places_.resize(kept);
    weights_.resize(kept);
    GatherValues(all_entries_, places_, entries_);
  }
  PartProfile& profile = selection_.profile()[morsel_.part];
  if (profile.plan == Plan::kSkip) profile.plan = Plan::kIndexCounts;
  profile.rows_matched += std::reduce(weights_.begin(), weights_.end(), std::uint64_t{0});
  morsel_.block = morsel_.end;
  WINNOW_TRY(AddEntries());
  if (!patched_.empty()) WINNOW_TRY(selection_.matcher().Keep(morsel_.part, patched_));
  // They lie in several blocks, which CodedInputs does not allow.
  selection_.inputs().Set(morsel_.part, patched_);
  if (!patched_.empty()) WINNOW_TRY(groups_.Add({selection_.inputs()}));
  return true;
}

// Takes the deleted and the patched rows out of counts_, and lists the latter in patched_.
Result<bool> GroupScanner::UncountChanged(const StripeReader& stripe) {
  const PartView& part = table_.parts[morsel_.part];
  patched_.clear();
  part.ListPatched(table_.schema().columns[*plan_.tallied].id, morsel_.block * kBlockRows,
                   morsel_.end * kBlockRows, patched_);
  if (patched_.size() > kBlockRows) return false;
  if (patched_.empty() && part.live_rows() == part.rows()) return true;
  auto next_patched = patched_.begin();
  for (std::uint32_t block = morsel_.block; block < morsel_.end; ++block) {
    const std::uint32_t first = block * kBlockRows;
    std::array<std::uint64_t, kBlockWords> room;  // Filled as far as it is used.
    const Words mask = part.LiveMask(block, room);
    for (; next_patched != patched_.end() && *next_patched < first + kBlockRows; ++next_patched) {
      ClearBit(mask, *next_patched - first);
    }
    for (std::uint64_t& word : mask) word = ~word;
    if (const std::uint32_t rows = part.rows() - first; rows < kBlockRows && rows % 64 != 0) {
      mask.back() &= (std::uint64_t{1} << (rows % 64)) - 1;
    }
    if (!AnyBit(mask)) continue;
    if (!stripe.is_coded()) return false;
    ++work_;
    WINNOW_TRY(stripe.ReadCodes(block, codes_));
    ForEachBit(mask, [&](std::uint32_t bit) { --counts_[codes_[bit]]; });
  }
  return true;
}

void GroupScanner::PrepareSlots() {
  if (plan_.key_inputs.empty() || plan_.has_set_keys) return;
  std::size_t slots = 1;
  for (const std::size_t input : plan_.key_inputs) {
    const std::optional<StripeReader> stripe =
        inputs_.FindStripe(input, morsel_.part, morsel_.block);
    if (!stripe || !stripe->is_coded()) return;
    slots *= stripe->entries() + 1;
    if (slots > kSlotsMax) return;
    stripes_.push_back(*stripe);
  }
  slots_.resize(slots);
  way_ = Way::kSlots;
}

Result<void> GroupScanner::ScanBlock() {
  const std::uint32_t block = morsel_.block++;
  const Filter* filter = selection_.matcher().filter();
  work_ += filter == nullptr || filter->is_quick() ? 1 : kPlainBlockWork / 2;
  std::array<std::uint64_t, kBlockWords> room;  // Filled as far as it is used.
  WINNOW_ASSIGN(const Words mask, selection_.matcher().MatchBlock(morsel_.part, block, room));
  std::size_t count = AnyBit(mask) ? CountBits(mask) : 0;
  if (plan_.weighs_rows && plan_.inputs.empty()) return AddCount(count);
  if (count != 0 && way_ != Way::kPlain) {
    SetPatchedAside(way_ == Way::kTally ? plan_.inputs : plan_.key_inputs, block, mask);
    count -= patched_.size();
    WINNOW_TRY(AddRows(patched_));
  }
  if (way_ == Way::kTally) return Tally(block, mask, count);
  if (count == 0) return {};
  ListRows(block, mask, count);
  return way_ == Way::kSlots && count >= kSlottedRowsMin ? AddBySlots() : AddRows(rows_);
}

// Moves them from `mask` to patched_.
void GroupScanner::SetPatchedAside(std::span<const std::size_t> inputs, std::uint32_t block,
                                   Words mask) {
  const std::uint32_t first = block * kBlockRows;
  patched_.clear();
  for (const std::size_t input : inputs) {
    table_.parts[morsel_.part].ListPatched(table_.schema().columns[input].id, first,
                                           first + kBlockRows, patched_);
  }
  std::erase_if(patched_, [&](std::uint32_t row) { return !TestBit(mask, row - first); });
  for (const std::uint32_t row : patched_) ClearBit(mask, row - first);
}

void GroupScanner::ListRows(std::uint32_t block, ConstWords mask, std::size_t count) {
  if (count == kBlockRows) {
    rows_.resize(kBlockRows);
    std::iota(rows_.begin(), rows_.end(), block * kBlockRows);
  } else {
    rows_.clear();
    AppendBits(mask, block * kBlockRows, rows_);
  }
}

// After the morsel's last block, it adds what was counted.
Result<void> GroupScanner::Tally(std::uint32_t block, ConstWords mask, std::size_t count) {
  const StripeReader& stripe = stripes_[0];
  std::uint32_t* counts = counts_.data();
  if (count != 0) {
    WINNOW_TRY(stripe.ReadCodes(block, codes_));
    std::size_t turn = 0;
    ForEachBit(mask, [&](std::uint32_t bit) {
      ++counts[kTallyCopies * codes_[bit] + turn++ % kTallyCopies];
    });
  }
  if (morsel_.block != morsel_.end) return {};
  work_ += kPlainBlockWork * stripe.entries() / kBlockRows;
  for (std::size_t code = 0, codes = stripe.entries() + 1; code < codes; ++code) {
    const std::uint32_t* copies = counts + kTallyCopies * code;
    counts[code] = std::accumulate(copies, copies + kTallyCopies, 0U);
  }
  counts_.resize(stripe.entries() + 1);
  WINNOW_TRY(WeighEntries(stripe));
  return AddEntries();
}

Result<void> GroupScanner::WeighEntries(const StripeReader& stripe) {
  places_.resize(counts_.size());
  weights_.resize(counts_.size());
  std::size_t kept = 0;
  for (std::uint32_t code = 0; code < counts_.size(); ++code) {
    places_[kept] = code;
    weights_[kept] = counts_[code];
    kept += counts_[code] != 0 ? 1 : 0;
  }
  places_.resize(kept);
  weights_.resize(kept);
  if (kept == 0) return {};
  WINNOW_TRY(stripe.ReadEntries(all_entries_));
  GatherValues(all_entries_, places_, entries_);
  return {};
}

Result<void> GroupScanner::AddEntries() {
  if (weights_.empty()) return {};
  OneColumn entries(entries_, stop_);
  return groups_.Add({entries, weights_});
}

Result<void> GroupScanner::AddCount(std::size_t rows) {
  weights_.assign(rows == 0 ? 0 : 1, static_cast<std::uint32_t>(rows));
  entries_.Reset(Type::kNull, 1);
  return AddEntries();
}

// Of rows_. The keys are computed for the first row that has each combination of codes.
Result<void> GroupScanner::AddBySlots() {
  work_ += plan_.weighs_rows ? plan_.expression_nodes : kPlainBlockWork;
  const std::pair now(&stripes_[0].stripe(), groups_.generation());
  if (std::exchange(slots_of_, now) != now) std::ranges::fill(slots_, kUnknownGroup);
  const std::size_t count = rows_.size();
  WINNOW_TRY(CodedInputs::ReadCodes(stripes_[0], rows_, codes_));
  for (const StripeReader& stripe : std::span(stripes_).subspan(1)) {
    WINNOW_TRY(CodedInputs::ReadCodes(stripe, rows_, numbers_));
    const std::uint32_t codes = stripe.entries() + 1;
    for (std::size_t i = 0; i < count; ++i) codes_[i] = codes_[i] * codes + numbers_[i];
  }
  std::uint32_t* slots = slots_.data();
  places_.clear();
  std::vector<std::uint32_t> first_rows;
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::uint32_t group = numbers_[i] = slots[codes_[i]];
    if (group < kSoughtGroup) [[likely]]
      continue;
    places_.push_back(i);
    if (group == kUnknownGroup) first_rows.push_back(rows_[i]);
    slots[codes_[i]] = kSoughtGroup;
  }
  if (!places_.empty()) {
    inputs_.Set(morsel_.part, first_rows);
    WINNOW_ASSIGN(const std::span<const std::uint32_t> found, groups_.FindGroups(inputs_));
    auto next = found.begin();
    for (const std::uint32_t i : places_) {
      if (slots[codes_[i]] == kSoughtGroup) slots[codes_[i]] = *next++;
      numbers_[i] = slots[codes_[i]];
    }
  }
  return groups_.AddToGroups(SourceOf(rows_), std::span(numbers_).first(count));
}

Result<void> GroupScanner::AddRows(std::span<const std::uint32_t> rows) {
  if (rows.empty()) return {};
  work_ += kPlainBlockWork * rows.size() / kBlockRows;
  return groups_.Add(SourceOf(rows));
}

GroupTable::Source GroupScanner::SourceOf(std::span<const std::uint32_t> rows) {
  inputs_.Set(morsel_.part, rows);
  listed_.Clear();
  if (plan_.keeps_rows) {
    for (const std::uint32_t row : rows) listed_.addresses.push_back({morsel_.part, row});
  }
  return {inputs_, {}, listed_.addresses};
}

}  // namespace winnow
