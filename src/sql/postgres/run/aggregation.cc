#include "sql/postgres/run/aggregation.h"

#include "sql/postgres/run/planner.h"
#include "sql/postgres/run/row_store.h"
#include "sql/postgres/run/scan.h"

namespace winnow::pg::run {
namespace {

// One aggregate of all the groups. With DISTINCT or an order, its rows wait to be sorted.
class GroupedAggregate {
 public:
  GroupedAggregate(const Execution& execution, const plan::AggregateCall& call,
                   std::span<const Slot> layout)
      : is_distinct_(call.is_distinct),
        aggregator_(execution, call, layout),
        memory_(execution.queries().memory, MemoryUse::kQueries) {
    if (!call.is_distinct && call.order.empty()) return;
    waiting_.emplace(execution, layout, "the grouping");
    const auto add = [&](const plan::SortKey& key) {
      packer_.AddColumn(std::ranges::find(layout, key.slot) - layout.begin(),
                        execution.TypeOf(key.slot), key.is_descending, key.nulls_first);
    };
    for (const plan::SortKey& key : call.order) add(key);
    if (!call.is_distinct) return;
    for (const Slot argument : call.arguments) add({argument});
  }

  void AddGroup() {
    states_.push_back(aggregator_.Start());
    bytes_ += states_.back()->bytes() + 2 * sizeof(void*);
  }

  Result<void> Add(const RowBatch& rows, std::span<const std::uint32_t> groups) {
    for (std::size_t row = 0; row < rows.rows; ++row) {
      if (!aggregator_.Takes(rows.columns, row)) continue;
      if (!waiting_) {
        WINNOW_TRY(Feed(rows.columns, row, groups[row]));
        continue;
      }
      sorter_.Add(packer_.Pack(rows.columns, row, AsText(std::as_bytes(groups.subspan(row, 1)))));
      waiting_->Add(rows.columns, row);
    }
    if (waiting_) WINNOW_TRY(waiting_->Account(sorter_.bytes()));
    return memory_.Resize(bytes_, "the grouping");
  }

  // Feeds some of the rows that wait, and says whether any are left.
  Result<bool> FeedSorted() {
    if (!waiting_) return false;
    for (std::size_t step = 0; step < 4 * kStepRows; ++step) {
      const KeySorter::Entry* entry = sorter_.Next();
      if (entry == nullptr) return false;
      if (std::exchange(previous_, entry->key) == entry->key && is_distinct_) continue;
      const auto group = LoadUnaligned<std::uint32_t>(AsBytes(entry->key).data());
      WINNOW_TRY(Feed(waiting_->columns(), entry->row, group));
    }
    WINNOW_TRY(memory_.Resize(bytes_, "the grouping"));
    return true;
  }

  Result<Value> Finish(std::size_t group) {
    return std::exchange(states_[group], nullptr)->Finish();
  }

 private:
  Result<void> Feed(std::span<const Batch* const> columns, std::size_t row, std::uint32_t group) {
    Accumulator& state = *states_[group];
    bytes_ -= state.bytes();
    WINNOW_TRY(aggregator_.Add(columns, row, state));
    bytes_ += state.bytes();
    return {};
  }

  bool is_distinct_;
  Aggregator aggregator_;
  std::vector<std::unique_ptr<Accumulator>> states_;
  std::size_t bytes_ = 0;
  Reservation memory_;
  std::optional<RowStore> waiting_;
  KeyPacker packer_;
  KeySorter sorter_;
  std::string_view previous_;
};

class HashAggregate final : public Operator {
 public:
  // `slots` are the first of the input's, and then those of `calls`.
  HashAggregate(const SharedScope& scope, std::vector<Slot> slots, const plan::Group& group,
                std::span<const plan::AggregateCall* const> calls, OwnedOperator input)
      : Operator(scope, std::move(slots)),
        group_(group),
        input_(std::move(input)),
        packer_(execution(), input_->layout(), group.keys),
        numbers_(execution(), "the grouping"),
        firsts_(execution(), std::span(layout()).first(layout().size() - calls.size()),
                "the grouping"),
        results_(execution(), std::span(layout()).last(calls.size())) {
    for (const plan::AggregateCall* call : calls) {
      aggregates_.push_back(
          std::make_unique<GroupedAggregate>(execution(), *call, input_->layout()));
    }
    if (!group.keys.empty()) return;
    numbers_.Add({});
    AddGroup(0);
  }

 private:
  Result<bool> Step(RowBatch& rows) override {
    if (is_taking_) WINNOW_TRY(Take());
    if (is_taking_) return true;
    for (; sorted_ < aggregates_.size(); ++sorted_) {
      WINNOW_ASSIGN(const bool more, aggregates_[sorted_]->FeedSorted());
      if (more) return true;
    }
    results_.Clear();
    const std::size_t begin = given_;
    const std::size_t end = std::min(firsts_.size(), begin + firsts_.step_rows());
    for (; given_ < end && !results_.is_full(); ++given_) {
      for (std::size_t i = 0; i < aggregates_.size(); ++i) {
        WINNOW_ASSIGN(const Value result, aggregates_[i]->Finish(given_));
        results_.Copy(i, Datum::Of(result));
      }
      results_.EndRow();
    }
    gatherer_.GatherRange(firsts_.columns(), begin, given_, rows);
    results_.Give(rows);
    return given_ < firsts_.size();
  }

  void AddGroup(std::size_t row) {
    firsts_.Add(batch_.columns, row);
    for (const auto& aggregate : aggregates_) aggregate->AddGroup();
  }

  Result<void> Take() {
    WINNOW_ASSIGN(is_taking_, input_->Next(batch_));
    groups_.assign(batch_.rows, 0);
    for (std::size_t row = 0; row < batch_.rows && !group_.keys.empty(); ++row) {
      const auto [number, is_new] = numbers_.Add(packer_.Pack(batch_.columns, row));
      groups_[row] = number;
      if (is_new) AddGroup(row);
    }
    for (const auto& aggregate : aggregates_) WINNOW_TRY(aggregate->Add(batch_, groups_));
    WINNOW_TRY(numbers_.Account());
    return firsts_.Account();
  }

  [[nodiscard]] Explanation Describe(const Explainer& explainer) const override {
    if (group_.keys.empty()) return {"Aggregate", {}, {input_->Explain()}};
    return {"HashAggregate", {"Group Key: " + explainer.Print(group_.keys)}, {input_->Explain()}};
  }

  const plan::Group& group_;
  OwnedOperator input_;
  KeyPacker packer_;
  KeyNumbers numbers_;
  RowStore firsts_;
  BatchMaker results_;
  std::vector<std::unique_ptr<GroupedAggregate>> aggregates_;
  RowBatch batch_;
  std::vector<std::uint32_t> groups_;
  bool is_taking_ = true;
  std::size_t sorted_ = 0;
  std::size_t given_ = 0;
  Gatherer gatherer_;
};

}  // namespace

void AddSlotsOf(const plan::AggregateCall& call, std::vector<Slot>& slots) {
  for (const Slot argument : call.arguments) AddSlot(slots, argument);
  for (const plan::SortKey& key : call.order) AddSlot(slots, key.slot);
  if (call.filter) AddSlot(slots, *call.filter);
}

Aggregator::Aggregator(const Execution& execution, const plan::AggregateCall& call,
                       std::span<const Slot> layout)
    : execution_(execution), call_(call), arguments_(call.arguments.size()) {
  for (const Slot argument : call.arguments) {
    columns_.push_back(std::ranges::find(layout, argument) - layout.begin());
    types_.push_back(execution.TypeOf(argument));
  }
  if (call.filter) filter_ = std::ranges::find(layout, *call.filter) - layout.begin();
}

std::unique_ptr<Accumulator> Aggregator::Start() {
  return call_.aggregate->aggregate({{},
                                     types_,
                                     execution_.TypeOf(call_.slot),
                                     execution_.context(),
                                     scratch_,
                                     &execution_.queries().stop});
}

bool Aggregator::Takes(std::span<const Batch* const> columns, std::size_t row) const {
  return !filter_ || IsTrueAt(*columns[*filter_], row);
}

Result<void> Aggregator::Add(std::span<const Batch* const> columns, std::size_t row,
                             Accumulator& accumulator) {
  for (std::size_t i = 0; i < columns_.size(); ++i)
    arguments_[i] = Datum::Of(*columns[columns_[i]], row);
  return accumulator.Add(arguments_);
}

Result<OwnedOperator> OpenGroup(const SharedScope& scope, const Relation& relation,
                                Request& request) {
  const auto& group = std::get<plan::Group>(relation.step);
  std::vector<Slot> yielded = group.keys;
  yielded.insert(yielded.end(), group.carried.begin(), group.carried.end());
  for (const plan::AggregateCall& call : group.aggregates) yielded.push_back(call.slot);
  const std::vector<Slot> wanted = WantedSlots(*scope, yielded, request);
  std::vector<const plan::AggregateCall*> calls;
  for (const plan::AggregateCall& call : group.aggregates) {
    if (HasSlot(wanted, call.slot)) calls.push_back(&call);
  }
  std::vector<Slot> layout = group.keys;
  for (const Slot slot : group.carried) {
    if (HasSlot(wanted, slot)) AddSlot(layout, slot);
  }
  // The keys determine the carried slots, so those split no group.
  WINNOW_ASSIGN(OwnedOperator groups, OpenEngineGroups(scope, relation.inputs[0], layout, calls));
  if (groups != nullptr) return groups;

  Request inner{layout};
  for (const plan::AggregateCall* call : calls) {
    AddSlotsOf(*call, inner.slots);
    layout.push_back(call->slot);
  }
  WINNOW_ASSIGN(OwnedOperator input, OpenRows(scope, relation.inputs[0], std::move(inner)));
  return std::make_unique<HashAggregate>(scope, std::move(layout), group, calls, std::move(input));
}

}  // namespace winnow::pg::run
