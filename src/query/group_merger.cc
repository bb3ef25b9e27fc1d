#include "query/group_merger.h"

#include "base/text.h"
#include "query/fields.h"

namespace winnow {
namespace {

constexpr std::size_t kGroupRowHeadBytes = sizeof(RowAddress) + sizeof(std::uint32_t);
constexpr std::size_t kMergeStepRecords = 16384;
constexpr std::size_t kMergeStepRows = 1024;
constexpr std::size_t kMergeStepBytes = std::size_t{128} << 10;

}  // namespace

GroupRows::GroupRows(const Grouping& grouping, RowInputs& rows) : row_inputs_(rows) {
  for (const GroupKey& key : grouping.keys) values_.emplace_back().type = key.type();
  for (const Aggregate& aggregate : grouping.aggregates) {
    values_.emplace_back().type = aggregate.type();
  }
}

void GroupRows::Clear() {
  stored_.clear();
  arena_.Clear();
  is_decoded_ = false;
}

void GroupRows::Keep(const Batch& truth) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < stored_.size(); ++i) {
    if (truth.nulls[i] == 0 && truth.integers[i] != 0) stored_[kept++] = stored_[i];
  }
  stored_.resize(kept);
  is_decoded_ = false;
}

std::uint32_t GroupRows::rank(std::size_t row) const {
  return LoadUnaligned<std::uint32_t>(AsBytes(stored_[row]).data() + sizeof(RowAddress));
}

void GroupRows::Decode() {
  addresses_.Clear();
  for (Batch& values : values_) values.Reset(values.type, stored_.size());
  for (std::size_t row = 0; row < stored_.size(); ++row) {
    addresses_.addresses.push_back(LoadUnaligned<RowAddress>(AsBytes(stored_[row]).data()));
    std::string_view fields = stored_[row].substr(kGroupRowHeadBytes);
    for (Batch& values : values_) ReadField(fields, values, row);
  }
  row_inputs_.Set(addresses_);
}

Result<const Batch*> GroupRows::Get(std::size_t input) {
  if (!std::exchange(is_decoded_, true)) Decode();
  if (input < kFirstGroupInput) return row_inputs_.Get(input);
  return &values_[input - kFirstGroupInput];
}

GroupMerger::GroupMerger(const GroupPlan& plan, RecordSorter& records, const MemoryBudget& memory)
    : plan_(plan),
      records_(records),
      memory_(memory, MemoryUse::kQueries),
      accumulators_(plan.NewAccumulators()),
      gathered_(plan.grouping.aggregates.size()) {
  for (const std::unique_ptr<Accumulator>& state : accumulators_) {
    if (state != nullptr) state->Resize(1);
  }
}

Result<bool> GroupMerger::Next(GroupRows& rows) {
  for (std::size_t step = 0; step < kMergeStepRecords; ++step) {
    if (rows.rows() >= kMergeStepRows || rows.bytes() >= kMergeStepBytes) break;
    WINNOW_ASSIGN(const Record* record, records_.Next());
    if (record == nullptr || group_.empty() || !record->key.starts_with(group_)) {
      if (!group_.empty() && rank_ == 0) WINNOW_TRY(AddRow({}, rows));
      if (record == nullptr) return false;
      group_ = record->key.substr(0, record->key.size() - sizeof(GroupRecord::kStates));
      last_distinct_.clear();
      rank_ = 0;
    }
    WINNOW_TRY(Take(*record, rows));
  }
  return true;
}

Result<void> GroupMerger::Take(const Record& record, GroupRows& rows) {
  const std::string_view rest = record.key.substr(group_.size());
  ByteReader key(AsBytes(rest));
  ByteReader payload(AsBytes(record.payload));
  switch (key.Get<GroupRecord>()) {
    case GroupRecord::kStates:
      for (const std::unique_ptr<Accumulator>& state : accumulators_) {
        if (state != nullptr) state->Merge(payload);
      }
      break;
    case GroupRecord::kDistinct:
      if (rest == last_distinct_) break;
      last_distinct_ = rest;
      ++gathered_[key.Get<std::uint32_t>()].count;
      break;
    case GroupRecord::kPiece:
      return AddPiece(record.payload, gathered_[key.Get<std::uint32_t>()]);
    case GroupRecord::kRow:
      if (rank_ < plan_.grouping.rows_per_group) return AddRow(payload.Get<RowAddress>(), rows);
  }
  return {};
}

Result<void> GroupMerger::AddPiece(std::string_view piece, Gathered& to) {
  constexpr std::size_t kCopies = 3;  // On its way to a result.
  text_bytes_ += piece.size() + 1;
  if (text_bytes_ > kRowBytesMax) {
    return Fail(ErrorCode::kInvalidInput, "a group's concatenation is longer than the limit of {}",
                ByteSize(kRowBytesMax));
  }
  if (kCopies * text_bytes_ > memory_.bytes()) {
    WINNOW_TRY(memory_.Resize(kCopies * text_bytes_, "a group's concatenation"));
  }
  if (to.count++ != 0) to.text += ',';
  to.text += piece;
  return {};
}

Result<void> GroupMerger::AddRow(RowAddress address, GroupRows& rows) {
  if (rank_ == 0) WINNOW_TRY(FinishFields());
  std::memcpy(row_.data(), &address, sizeof address);
  std::memcpy(row_.data() + sizeof address, &rank_, sizeof rank_);
  rows.Add(row_);
  ++rank_;
  return {};
}

Result<void> GroupMerger::FinishFields() {
  const Grouping& grouping = plan_.grouping;
  row_.assign(kGroupRowHeadBytes, '\0');
  std::string_view keys = std::string_view(group_).substr(sizeof(std::uint64_t));
  auto state = accumulators_.begin();
  for (const GroupKey& key : grouping.keys) {
    const std::string_view field = TakeField(keys, key.type());
    if (Accumulator* spelling = state++->get()) {
      WINNOW_TRY(spelling->Finish(row_));
    } else {
      row_ += field;
    }
  }
  for (std::size_t i = 0; i < gathered_.size(); ++i) {
    const Gathered gathered = std::exchange(gathered_[i], {});
    if (Accumulator* accumulator = state++->get()) {
      WINNOW_TRY(accumulator->Finish(row_));
    } else if (grouping.aggregates[i].kind == Aggregate::Kind::kCountDistinct) {
      AppendNumberField(gathered.count, row_);
    } else {
      gathered.count == 0 ? AppendNullField(row_) : AppendBytesField(gathered.text, row_);
    }
  }
  text_bytes_ = 0;
  return {};
}

}  // namespace winnow
