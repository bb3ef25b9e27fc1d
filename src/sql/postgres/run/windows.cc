// Window functions, over all the rows of their sorted input.
#include "sql/postgres/run/aggregation.h"
#include "sql/postgres/run/planner.h"
#include "sql/postgres/run/row_store.h"
#include "sql/postgres/run/stages.h"

namespace winnow::pg::run {
namespace {

using WindowCall = plan::Window::Call;
using WindowFunction = plan::Window::Function;

// Where the runs of rows with equal keys start.
class KeyRuns {
 public:
  explicit KeyRuns(KeyPacker packer) : packer_(std::move(packer)) {}

  void Add(std::span<const Batch* const> columns, std::size_t row) {
    const std::string_view key = packer_.Pack(columns, row);
    if (starts_.back() == 0 || key != last_) {
      starts_.push_back(starts_.back());
      last_ = key;
    }
    ++starts_.back();
  }
  [[nodiscard]] std::size_t bytes() const { return starts_.capacity() * sizeof(std::size_t); }

  // Rows are visited in order. The rest are of the run that has that row.
  void Visit(std::size_t row) { number_ += row == end() ? 1 : 0; }
  [[nodiscard]] std::size_t number() const { return number_; }
  [[nodiscard]] std::size_t begin() const { return starts_[number_]; }
  [[nodiscard]] std::size_t end() const { return starts_[number_ + 1]; }

 private:
  KeyPacker packer_;
  std::string last_;
  std::vector<std::size_t> starts_ = {0};  // And the end.
  std::size_t number_ = 0;
};

std::vector<Slot> PeerSlotsOf(const plan::Window& window) {
  std::vector<Slot> slots = window.partition;
  for (const Slot slot : window.order) AddSlot(slots, slot);
  return slots;
}

class WindowStage final : public Operator {
 public:
  // `slots` are the input's, and then those of `calls`.
  WindowStage(const SharedScope& scope, std::vector<Slot> slots, const plan::Window& window,
              std::span<const WindowCall* const> calls, OwnedOperator input)
      : Operator(scope, std::move(slots)),
        input_(std::move(input)),
        rows_(execution(), input_->layout(), "the window"),
        partitions_(KeyPacker(execution(), input_->layout(), window.partition)),
        peers_(KeyPacker(execution(), input_->layout(), PeerSlotsOf(window))),
        results_(execution(), std::span(layout()).last(calls.size())) {
    calls_.reserve(calls.size());
    for (const WindowCall* call : calls) {
      calls_.push_back({call, Aggregator(execution(), call->call, input_->layout())});
    }
  }

 private:
  struct Running {
    const WindowCall* call;
    Aggregator aggregator;
    std::unique_ptr<Accumulator> state = {};
    std::size_t end = 0;  // Of the rows that `state` has had.
    Value result = {};
  };

  Result<bool> Step(RowBatch& rows) override {
    if (is_taking_) WINNOW_TRY(Take());
    if (is_taking_) return true;
    results_.Clear();
    const std::size_t begin = row_;
    const std::size_t end = std::min(rows_.size(), begin + rows_.step_rows());
    for (; row_ < end && !results_.is_full(); ++row_) {
      partitions_.Visit(row_);
      peers_.Visit(row_);
      if (row_ == partitions_.begin()) first_peers_ = peers_.number();
      for (std::size_t i = 0; i < calls_.size(); ++i) {
        WINNOW_ASSIGN(const Datum result, ResultOf(calls_[i]));
        results_.Copy(i, result);
      }
      results_.EndRow();
    }
    gatherer_.GatherRange(rows_.columns(), begin, row_, rows);
    results_.Give(rows);
    return row_ < rows_.size();
  }

  Result<void> Take() {
    WINNOW_ASSIGN(is_taking_, input_->Next(batch_));
    for (std::size_t row = 0; row < batch_.rows; ++row) {
      rows_.Add(batch_.columns, row);
      partitions_.Add(batch_.columns, row);
      peers_.Add(batch_.columns, row);
    }
    return rows_.Account(partitions_.bytes() + peers_.bytes());
  }

  Result<Datum> ResultOf(Running& running) {
    const auto count = [](std::size_t before) {
      return Datum{false, static_cast<std::int64_t>(before + 1)};
    };
    switch (running.call->function) {
      case WindowFunction::kRowNumber:
        return count(row_ - partitions_.begin());
      case WindowFunction::kRank:
        return count(peers_.begin() - partitions_.begin());
      case WindowFunction::kDenseRank:
        return count(peers_.number() - first_peers_);
      case WindowFunction::kAggregate:
        return AggregateOf(running);
      default:
        return NeighborOf(*running.call);
    }
  }

  [[nodiscard]] Datum NeighborOf(const WindowCall& call) const {
    const auto argument = [&](std::size_t place, std::size_t row) {
      const auto column =
          std::ranges::find(layout(), call.call.arguments[place]) - layout().begin();
      return Datum::Of(*rows_.columns()[column], row);
    };
    const Datum offset = argument(1, row_);
    if (offset.is_null) return {};
    const std::size_t row =
        call.function == WindowFunction::kLag ? row_ - offset.integer : row_ + offset.integer;
    return row >= partitions_.begin() && row < partitions_.end() ? argument(0, row)
                                                                 : argument(2, row_);
  }

  // Each also has its result.
  Result<void> CountStates() {
    std::size_t bytes = 0;
    for (const Running& running : calls_) bytes += running.state ? 2 * running.state->bytes() : 0;
    return rows_.Account(partitions_.bytes() + peers_.bytes() + bytes);
  }

  Result<Datum> AggregateOf(Running& running) {
    using enum plan::Window::FrameEnd;
    if (row_ == partitions_.begin()) running.state = running.aggregator.Start();
    const std::size_t end = running.call->frame_end == kCurrentRow ? row_ + 1
                            : running.call->frame_end == kLastPeer ? peers_.end()
                                                                   : partitions_.end();
    if (running.end == end) return Datum::Of(running.result);
    for (; running.end < end; ++running.end) {
      if (running.end % kStepRows == 0) WINNOW_TRY(stop().Check());
      if (!running.aggregator.Takes(rows_.columns(), running.end)) continue;
      WINNOW_TRY(running.aggregator.Add(rows_.columns(), running.end, *running.state));
    }
    WINNOW_TRY(CountStates());
    WINNOW_ASSIGN(running.result, running.state->Finish());
    return Datum::Of(running.result);
  }

  [[nodiscard]] Explanation Describe(const Explainer& /*explainer*/) const override {
    return {"WindowAgg", {}, {input_->Explain()}};
  }

  OwnedOperator input_;
  RowStore rows_;
  KeyRuns partitions_;
  KeyRuns peers_;
  BatchMaker results_;
  std::vector<Running> calls_;
  RowBatch batch_;
  bool is_taking_ = true;
  std::size_t row_ = 0;
  std::size_t first_peers_ = 0;  // Of this partition.
  Gatherer gatherer_;
};

bool IsRanking(const WindowCall* call) { return call->function <= WindowFunction::kDenseRank; }

// Has the input give the order that is asked for, if that agrees with the window's.
void PassOrder(Scope& scope, const Relation& relation, Request& request, Request& inner) {
  const auto& window = std::get<plan::Window>(relation.step);
  if (request.order.empty()) return;
  const bool is_by_rank = request.order.size() == 1 && !request.order[0].is_descending &&
                          window.partition.empty() &&
                          std::ranges::any_of(window.calls, [&](const WindowCall& call) {
                            return IsRanking(&call) && call.call.slot == request.order[0].slot;
                          });
  if (is_by_rank) return request.order.clear();
  Request sorted;
  Absorb(scope, relation.inputs[0], sorted);
  if (sorted.order.empty()) return;
  for (std::size_t i = 0; i < std::min(sorted.order.size(), request.order.size()); ++i) {
    const plan::SortKey& wanted = request.order[i];
    const plan::SortKey& given = sorted.order[i];
    if (wanted.is_descending != given.is_descending || wanted.nulls_first != given.nulls_first ||
        !AreAlike(scope, TermOfSlot(scope, wanted.slot), TermOfSlot(scope, given.slot))) {
      return;
    }
  }
  if (request.order.size() > sorted.order.size()) {
    if (!LiesWithin(scope, SlotsRead({.order = request.order}), relation, relation.inputs[0]))
      return;
    inner.order = request.order;
  }
  request.order.clear();
}

}  // namespace

Result<OwnedOperator> OpenWindow(const SharedScope& scope, const Relation& relation,
                                 Request& request) {
  const auto& window = std::get<plan::Window>(relation.step);
  Request inner{PeerSlotsOf(window)};
  PassOrder(*scope, relation, request, inner);
  std::vector<Slot> results;
  results.reserve(window.calls.size());
  for (const WindowCall& call : window.calls) results.push_back(call.call.slot);
  const std::vector<Slot> wanted = WantedSlots(*scope, results, request);
  std::vector<const WindowCall*> calls;
  for (const WindowCall& call : window.calls) {
    if (!HasSlot(wanted, call.call.slot)) continue;
    calls.push_back(&call);
    AddSlotsOf(call.call, inner.slots);
  }
  inner.slots = PassedSlots(*scope, relation, request, std::move(inner.slots));
  // A row's rank depends only on those before it.
  if (request.is_plain() && std::ranges::all_of(calls, IsRanking)) inner.limit = request.limit;
  const std::optional<std::uint64_t> limit = inner.limit;
  std::vector<Slot> layout = inner.slots;
  for (const WindowCall* call : calls) layout.push_back(call->call.slot);
  WINNOW_ASSIGN(OwnedOperator input, OpenRows(scope, relation.inputs[0], std::move(inner)));
  if (limit) input = Limited(scope, std::move(input), 0, limit, false);
  return std::make_unique<WindowStage>(scope, std::move(layout), window, calls, std::move(input));
}

}  // namespace winnow::pg::run
