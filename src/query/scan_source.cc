#include "query/row_source.h"
#include "table/key_merge.h"

namespace winnow {
namespace {

class Scan final : public RowSource {
 public:
  explicit Scan(Matcher& matcher) : matcher_(matcher) {}

  Result<bool> Next(std::size_t /*wanted*/, Rows& rows) override {
    if (part_ == matcher_.table().parts.size()) return false;
    matches_.clear();
    WINNOW_ASSIGN(const bool more, matcher_.NextBlock(part_, block_++, matches_));
    for (const std::uint32_t row : matches_) rows.addresses.push_back({part_, row});
    if (!more) {
      ++part_;
      block_ = 0;
    }
    return part_ < matcher_.table().parts.size();
  }

 private:
  Matcher& matcher_;
  std::uint32_t part_ = 0;
  std::uint32_t block_ = 0;
  std::vector<std::uint32_t> matches_;
};

class ScanByKey final : public RowSource {
 public:
  explicit ScanByKey(Matcher& matcher)
      : matcher_(matcher),
        merge_(
            matcher.table(),
            [&matcher](std::uint32_t part, std::uint32_t block, std::vector<std::uint32_t>& rows) {
              return matcher.NextBlock(part, block, rows);
            },
            matcher.streams()) {}

  Result<bool> Next(std::size_t wanted, Rows& rows) override {
    return merge_.Next(wanted, rows.addresses);
  }

  [[nodiscard]] std::optional<MatchCount> total() const override {
    if (!matcher_.keeps_all()) return std::nullopt;
    return MatchCount{matcher_.table().live_rows(), true};
  }

 private:
  Matcher& matcher_;
  KeyMerge merge_;
};

class Passing final : public RowSource {
 public:
  Passing(std::unique_ptr<RowSource> source, std::span<const Expression* const> conditions,
          RowInputs& inputs)
      : source_(std::move(source)), inputs_(inputs) {
    for (const Expression* condition : conditions) conditions_.emplace_back(*condition);
  }

  Result<bool> Next(std::size_t wanted, Rows& rows) override {
    batch_.Clear();
    WINNOW_ASSIGN(const bool more, source_->Next(wanted, batch_));
    for (Evaluator& condition : conditions_) WINNOW_TRY(KeepWhere(condition, inputs_, batch_));
    rows.addresses.insert(rows.addresses.end(), batch_.addresses.begin(), batch_.addresses.end());
    return more;
  }

 private:
  std::unique_ptr<RowSource> source_;
  std::vector<Evaluator> conditions_;
  RowInputs& inputs_;
  Rows batch_;
};

}  // namespace

Result<void> KeepWhere(Evaluator& condition, RowInputs& inputs, Rows& rows) {
  if (rows.size() == 0) return {};
  inputs.Set(rows);
  WINNOW_ASSIGN(const Batch* truth, condition.Evaluate(inputs));
  std::size_t kept = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (truth->nulls[i] == 0 && truth->integers[i] != 0) rows.addresses[kept++] = rows.addresses[i];
  }
  rows.addresses.resize(kept);
  return {};
}

std::unique_ptr<RowSource> FilterRows(std::unique_ptr<RowSource> source,
                                      std::span<const Expression* const> conditions,
                                      RowInputs& inputs) {
  return std::make_unique<Passing>(std::move(source), conditions, inputs);
}

std::unique_ptr<RowSource> ScanRows(Matcher& matcher) { return std::make_unique<Scan>(matcher); }

std::unique_ptr<RowSource> ScanRowsByKey(Matcher& matcher) {
  return std::make_unique<ScanByKey>(matcher);
}

}  // namespace winnow
