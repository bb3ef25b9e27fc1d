#include "query/group_table.h"

#include <algorithm>

#include "expr/set_members.h"
#include "query/sort_keys.h"

namespace winnow {
namespace {

// Of groups and of distinct values. Growing a larger table would be too long a step.
constexpr std::size_t kInternedMax = std::size_t{1} << 20;
constexpr std::size_t kFlushStepRecords = 32768;

SetMembers MembersAt(const Batch& values, std::size_t row) {
  const bool is_set = values.type == Type::kIntSet && values.nulls[row] == 0;
  return SetMembers(is_set ? values.bytes[row] : std::string_view());
}

}  // namespace

GroupTable::GroupTable(const GroupPlan& plan, const QueryContext& context, std::size_t room_bytes)
    : plan_(plan),
      stop_(context.stop),
      room_bytes_(room_bytes / 3),  // It may double before it is seen to be full.
      memory_(context.memory, MemoryUse::kQueries),
      records_(context, room_bytes / 2) {
  const Grouping& grouping = plan.grouping;
  for (const GroupKey& key : grouping.keys) key_evaluators_.emplace_back(key.value);
  for (const Aggregate& aggregate : grouping.aggregates) {
    argument_evaluators_.emplace_back(aggregate.argument);
  }
  if (plan.keeps_rows) {
    for (const SortKey& key : grouping.within) argument_evaluators_.emplace_back(key.value);
  }
  if (!plan.weighs_rows) argument_evaluators_.emplace_back(plan.by_row_key.value);
  Restart();
}

void GroupTable::Restart() {
  contents_ = {};
  contents_.accumulators = plan_.NewAccumulators();
  if (plan_.grouping.keys.empty()) contents_.groups.Intern({});
  groups_.clear();
  Number({});
  memory_.Set(0);
  is_full_ = false;
  ++generation_;
}

Result<void> GroupTable::EvaluateKeys(Inputs& inputs) {
  keys_.clear();
  for (Evaluator& key : key_evaluators_) {
    WINNOW_ASSIGN(keys_.emplace_back(), key.Evaluate(inputs));
  }
  return {};
}

Result<void> GroupTable::EvaluateArguments(Inputs& inputs) {
  const std::vector<Aggregate>& aggregates = plan_.grouping.aggregates;
  arguments_.assign(argument_evaluators_.size(), &no_values_);
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    if (i < aggregates.size() && aggregates[i].kind == Aggregate::Kind::kCountRows) continue;
    WINNOW_ASSIGN(arguments_[i], argument_evaluators_[i].Evaluate(inputs));
  }
  return {};
}

Result<void> GroupTable::Add(const Source& rows) {
  if (plan_.has_set_keys) return AddSetMembers(rows);
  WINNOW_ASSIGN(const std::span<const std::uint32_t> groups, FindGroups(rows.inputs));
  return AddToGroups(rows, groups);
}

Result<std::span<const std::uint32_t>> GroupTable::FindGroups(Inputs& inputs) {
  groups_.resize(inputs.rows());  // With no keys, they all stay 0.
  if (!key_evaluators_.empty()) {
    WINNOW_TRY(EvaluateKeys(inputs));
    Number(keys_);
  }
  return groups_;
}

Result<void> GroupTable::AddToGroups(const Source& rows, std::span<const std::uint32_t> groups) {
  WINNOW_TRY(EvaluateArguments(rows.inputs));
  Accumulate(arguments_, {groups, rows.weights}, rows.addresses);
  return {};
}

// A row is added once for each choice of a member from each of its sets.
Result<void> GroupTable::AddSetMembers(const Source& rows) {
  WINNOW_TRY(EvaluateKeys(rows.inputs));
  WINNOW_TRY(EvaluateArguments(rows.inputs));
  std::vector<std::uint32_t> places;
  std::vector<std::vector<std::int64_t>> members(keys_.size());
  std::vector<std::size_t> choices(keys_.size());
  for (std::uint32_t row = 0; row < rows.inputs.rows();) {
    places.push_back(row);
    bool carries = true;
    for (std::size_t k = 0; k < keys_.size(); ++k) {
      const SetMembers set = MembersAt(*keys_[k], row);
      members[k].push_back(set.empty() ? 0 : set[choices[k]]);
      if (!carries) continue;
      carries = ++choices[k] >= set.size();
      if (carries) choices[k] = 0;
    }
    if (carries) ++row;
    if (places.size() < kBlockRows && row < rows.inputs.rows()) continue;
    AddChoices(rows, places, members);
    places.clear();
    for (std::vector<std::int64_t>& chosen : members) chosen.clear();
    WINNOW_TRY(stop_.Check());
    // Sets can be so large that memory would not last until the end of the step.
    while (is_busy() && row < rows.inputs.rows()) {
      WINNOW_TRY(stop_.Check());
      WINNOW_TRY(Work());
    }
  }
  return {};
}

void GroupTable::AddChoices(const Source& rows, std::span<const std::uint32_t> places,
                            std::span<const std::vector<std::int64_t>> members) {
  std::vector<Batch> batches(keys_.size() + arguments_.size());
  std::vector<const Batch*> chosen;
  for (std::size_t i = 0; i < batches.size(); ++i) {
    const Batch& all = *(i < keys_.size() ? keys_[i] : arguments_[i - keys_.size()]);
    Batch& batch = batches[i];
    chosen.push_back(&batch);
    if (i < keys_.size() && all.type == Type::kIntSet) {
      batch.Reset(Type::kInt, places.size());
      batch.integers = members[i];
      for (std::size_t j = 0; j < places.size(); ++j) {
        batch.nulls[j] = MembersAt(all, places[j]).empty() ? 1 : 0;
      }
    } else if (&all != &no_values_) {
      GatherValues(all, places, batch);
    }
  }
  std::vector<std::uint32_t> weights;
  std::vector<RowAddress> addresses;
  for (const std::uint32_t place : places) {
    if (!rows.weights.empty()) weights.push_back(rows.weights[place]);
    if (!rows.addresses.empty()) addresses.push_back(rows.addresses[place]);
  }
  groups_.resize(places.size());
  Number(std::span(chosen).first(keys_.size()));
  Accumulate(std::span(chosen).subspan(keys_.size()), {groups_, weights}, addresses);
}

// Fills groups_, and gives each new group its states.
void GroupTable::Number(std::span<const Batch* const> keys) {
  std::vector<FieldRows::Source> columns;
  columns.reserve(keys.size());
  for (std::size_t k = 0; k < keys.size(); ++k) {
    columns.push_back({keys[k], CollationFor(keys[k]->type, plan_.grouping.keys[k].collation)});
  }
  if (!keys.empty()) fields_.Set(columns);
  InternFields(contents_.groups, groups_);
  for (const std::unique_ptr<Accumulator>& states : contents_.accumulators) {
    if (states != nullptr) states->Resize(contents_.groups.size());
  }
  if (plan_.keeps_rows) contents_.first_rows.resize(contents_.groups.size());
  for (std::size_t k = 0; k < keys.size(); ++k) {
    if (contents_.accumulators[k]) contents_.accumulators[k]->Add(*keys[k], {groups_, {}});
  }
}

void GroupTable::InternFields(Interner& known, std::span<std::uint32_t> numbers) {
  constexpr std::size_t kLookAhead = 16;
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = Interner::HashOf(fields_[i]);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (i + kLookAhead < numbers.size()) known.Prefetch(numbers[i + kLookAhead]);
    numbers[i] = known.Intern(fields_[i], numbers[i]);
  }
}

void GroupTable::Accumulate(std::span<const Batch* const> arguments, const Members& members,
                            std::span<const RowAddress> addresses) {
  const Grouping& grouping = plan_.grouping;
  for (std::uint32_t i = 0; i < grouping.aggregates.size(); ++i) {
    if (Accumulator* states = contents_.accumulators[grouping.keys.size() + i].get()) {
      states->Add(*arguments[i], members);
    } else if (grouping.aggregates[i].kind == Aggregate::Kind::kConcat) {
      AddPieces(i, *arguments[i], *arguments.back(), members);
    } else {
      AddDistinct(i, *arguments[i], members);
    }
  }
  if (plan_.keeps_rows) {
    AddFirstRows(arguments.subspan(grouping.aggregates.size()), members, addresses);
  }
  std::size_t bytes = contents_.groups.bytes() + contents_.distinct.bytes() + contents_.row_bytes +
                      contents_.first_rows.capacity() * sizeof(std::vector<std::string>);
  for (const std::unique_ptr<Accumulator>& states : contents_.accumulators) {
    if (states != nullptr) bytes += states->bytes();
  }
  is_full_ |= bytes > room_bytes_ || !memory_.Resize(bytes, "the grouping") ||
              std::max(contents_.groups.size(), contents_.distinct.size()) >= kInternedMax;
  memory_.Set(bytes);
}

void GroupTable::AddDistinct(std::uint32_t aggregate, const Batch& values, const Members& members) {
  const bool is_set = values.type == Type::kIntSet;
  owners_.integers.clear();
  chosen_.integers.clear();
  places_.clear();
  for (std::uint32_t i = 0; i < members.size(); ++i) {
    if (values.nulls[i] != 0) continue;
    const std::int64_t owner = std::int64_t{aggregate} << 32 | members.groups[i];
    if (!is_set) {
      owners_.integers.push_back(owner);
      places_.push_back(i);
    }
    const SetMembers set = MembersAt(values, i);
    for (std::size_t j = 0; j < set.size(); ++j) {
      owners_.integers.push_back(owner);
      chosen_.integers.push_back(set[j]);
    }
  }
  owners_.Reset(Type::kInt, owners_.integers.size());
  is_set ? chosen_.Reset(Type::kInt, owners_.size()) : GatherValues(values, places_, chosen_);
  const Collation collation = plan_.grouping.aggregates[aggregate].collation;
  fields_.Set(std::array<FieldRows::Source, 2>{
      {{&owners_, Collation::kBinary}, {&chosen_, CollationFor(chosen_.type, collation)}}});
  places_.resize(owners_.size());
  InternFields(contents_.distinct, places_);
}

void GroupTable::AddPieces(std::uint32_t aggregate, const Batch& values, const Batch& row_keys,
                           const Members& members) {
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (values.nulls[i] != 0) continue;
    StartRecord(members.groups[i], GroupRecord::kPiece);
    AppendPlain(aggregate, key_);
    PackSortValue(row_keys, i, plan_.by_row_key, key_);
    records_.Add(key_, values.bytes[i]);
  }
}

void GroupTable::AddFirstRows(std::span<const Batch* const> order, const Members& members,
                              std::span<const RowAddress> addresses) {
  const std::vector<SortKey>& within = plan_.grouping.within;
  for (std::size_t i = 0; i < members.size(); ++i) {
    std::vector<std::string>& heap = contents_.first_rows[members.groups[i]];
    const bool is_full = heap.size() == plan_.grouping.rows_per_group;
    key_.clear();
    bool loses = false;
    for (std::size_t k = 0; k < order.size() && !loses; ++k) {
      PackSortValue(*order[k], i, k < within.size() ? within[k] : plan_.by_row_key, key_);
      loses = is_full && key_ > heap[0];
    }
    if (loses) continue;
    AppendPlain(addresses[i], key_);
    if (is_full) {
      std::ranges::pop_heap(heap);
      contents_.row_bytes -= heap.back().capacity();
      heap.back() = key_;
    } else {
      heap.push_back(key_);
      contents_.row_bytes += 2 * sizeof(std::string);
    }
    contents_.row_bytes += heap.back().capacity();
    std::ranges::push_heap(heap);
  }
}

void GroupTable::StartRecord(std::uint32_t group, GroupRecord kind) {
  const std::string_view fields = contents_.groups[group];
  key_.clear();
  AppendPlain(Hash(AsBytes(fields)), key_);
  key_ += fields;
  AppendPlain(kind, key_);
}

// One record. A group's rows go first, and its states once there are none.
void GroupTable::FlushNext() {
  if (contents_.flushed >= contents_.groups.size()) {
    std::string_view fields = contents_.distinct[contents_.flushed++ - contents_.groups.size()];
    ByteReader owner(AsBytes(TakeField(fields, Type::kInt)).subspan(1));
    StartRecord(owner.Get<std::uint32_t>(), GroupRecord::kDistinct);
    AppendPlain(owner.Get<std::uint32_t>(), key_);
    return records_.Add(key_ += fields, {});
  }
  const auto group = static_cast<std::uint32_t>(contents_.flushed);
  if (plan_.keeps_rows && !contents_.first_rows[group].empty()) {
    const std::string_view row = contents_.first_rows[group].back();
    const std::size_t address = row.size() - sizeof(RowAddress);
    StartRecord(group, GroupRecord::kRow);
    records_.Add(key_ += row.substr(0, address), row.substr(address));
    return contents_.first_rows[group].pop_back();
  }
  StartRecord(group, GroupRecord::kStates);
  payload_.clear();
  for (const std::unique_ptr<Accumulator>& states : contents_.accumulators) {
    if (states != nullptr) states->Save(group, payload_);
  }
  records_.Add(key_, payload_);
  ++contents_.flushed;
}

Result<void> GroupTable::Work() {
  if (records_.is_busy()) return records_.Work();
  const std::size_t total = contents_.groups.size() + contents_.distinct.size();
  for (std::size_t step = 0; contents_.flushed < total; ++step) {
    if (step == kFlushStepRecords || records_.is_busy()) return {};
    FlushNext();
  }
  Restart();
  if (is_closed_) records_.Close();
  return {};
}

}  // namespace winnow
