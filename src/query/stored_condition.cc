#include "query/stored_condition.h"

#include <algorithm>

#include "column/bucket_builder.h"
#include "expr/functions.h"
#include "query/coded_inputs.h"

namespace winnow {
namespace {

// Integers are scanned so quickly that only a few are worth looking up.
constexpr std::uint64_t kSoughtIntegersMax = 4;
constexpr std::size_t kRowsPerCandidateMin = 8;

// Whether it holds just where a string input equals one of some constants, under either collation.
bool SeeksStrings(const Expression& condition) {
  using enum Expression::Kind;
  const std::string_view call = condition.kind == kCall ? condition.function->name : "";
  const bool compares = condition.kind == kCompare || call == "compare";
  if (compares ? condition.comparison != Comparison::kEqual
               : condition.kind != kIn && call != "in list") {
    return false;
  }
  return std::ranges::all_of(condition.arguments, [&](const Expression& argument) {
    const bool is_first = &argument == condition.arguments.data();
    return argument.type == Type::kString && argument.kind == (is_first ? kInput : kConstant);
  });
}

}  // namespace

StoredCondition::StoredCondition(const Ranges& ranges, Type type) : ranges_(&ranges) {
  if (type != Type::kInt || ranges.size() > kSoughtIntegersMax ||
      std::ranges::any_of(ranges, [](Range range) { return range.least != range.most; })) {
    return;
  }
  Batch values;
  values.Reset(type, ranges.size());
  for (std::size_t i = 0; i < ranges.size(); ++i) values.integers[i] = ranges[i].least;
  Seek(values);
}

StoredCondition::StoredCondition(const Expression& condition, Evaluator& evaluator, bool wanted,
                                 const StopSignal& stop)
    : evaluator_(&evaluator), wanted_(wanted), stop_(&stop) {
  if (!wanted || !SeeksStrings(condition)) return;
  Batch values;
  values.Reset(Type::kString, condition.arguments.size() - 1);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values.Point(i, condition.arguments[i + 1].constant);
  }
  Seek(values);
}

void StoredCondition::Seek(const Batch& values) {
  std::string scratch;
  for (std::size_t i = 0; i < values.size(); ++i) sought_.push_back(BucketHash(values, i, scratch));
}

Result<void> StoredCondition::ListCandidates(const StripeReader& stripe) {
  std::vector<std::uint32_t> rows;
  for (const std::uint16_t hash : sought_) {
    WINNOW_ASSIGN(const bool fits,
                  stripe.ListRows(hash, stripe.rows() / kRowsPerCandidateMin, rows));
    if (!fits) return {};
  }
  std::ranges::sort(rows);
  verdict_.rows = std::move(rows);
  return {};
}

Result<void> StoredCondition::TestEntries(const StripeReader& stripe) {
  verdict_.has_tried_entries = true;
  if (ranges_ != nullptr) {
    WINNOW_ASSIGN(verdict_.codes, stripe.CodesIn(*ranges_));
  } else {
    Batch entries;
    WINNOW_TRY(stripe.ReadEntries(entries));
    OneColumn inputs(entries, *stop_);
    const Result<const Batch*> truth = evaluator_->Evaluate(inputs);
    // Perhaps no row that is in question has the entry that fails.
    if (!truth) return {};
    const auto passes = [&](std::size_t code) {
      return (*truth)->nulls[code] == 0 && ((*truth)->integers[code] != 0) == wanted_;
    };
    verdict_.codes.emplace();
    for (std::uint32_t code = 0; code < stripe.entries(); ++code) {
      if (passes(code)) AppendRange({code, code}, *verdict_.codes);
    }
    verdict_.keeps_nulls = passes(stripe.entries());
  }
  if (verdict_.keeps_nulls) return {};
  WINNOW_ASSIGN(verdict_.blocks, stripe.BlocksWith(*verdict_.codes));
  return {};
}

bool StoredCondition::KeepCandidates(std::uint32_t block, Words mask) const {
  const std::vector<std::uint32_t>& rows = *verdict_.rows;
  std::array<std::uint64_t, kBlockWords> listed{};
  for (auto row = std::ranges::lower_bound(rows, block * kBlockRows);
       row != rows.end() && *row / kBlockRows == block; ++row) {
    SetBit(listed, *row % kBlockRows);
  }
  for (std::size_t word = 0; word < mask.size(); ++word) mask[word] &= listed[word];
  return AnyBit(mask);
}

Result<bool> StoredCondition::Narrow(const StripeReader& stripe, std::uint32_t block, Words mask) {
  if (verdict_.stripe != &stripe.stripe()) {
    verdict_ = {&stripe.stripe()};
    if (stripe.stripe().buckets != 0 && !sought_.empty()) WINNOW_TRY(ListCandidates(stripe));
  }
  // The few rows that are left are best read one by one.
  if (verdict_.rows) return !KeepCandidates(block, mask);
  if (stripe.entries() != 0 && !verdict_.has_tried_entries) {
    // Evaluating the entries must cost no more than the rows would have.
    verdict_.rows_asked += ranges_ != nullptr ? kStripeRows : CountBits(mask);
    if (verdict_.rows_asked >= stripe.entries()) WINNOW_TRY(TestEntries(stripe));
  }
  if (((verdict_.blocks >> (block % kStripeBlocks)) & 1) == 0) {
    std::ranges::fill(mask, 0);
  } else if (stripe.is_coded() && verdict_.codes) {
    WINNOW_TRY(stripe.KeepInRanges(block, *verdict_.codes, verdict_.keeps_nulls, mask));
  } else if (ranges_ != nullptr) {
    WINNOW_TRY(stripe.KeepInRanges(block, *ranges_, false, mask));
  } else {
    return false;
  }
  return true;
}

}  // namespace winnow
