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
        bytes_read_(matcher.table().parts.size()),
        merge_(
            matcher.table(),
            [&matcher](std::uint32_t part, std::uint32_t block, std::vector<std::uint32_t>& rows) {
              return matcher.NextBlock(part, block, rows);
            },
            bytes_read_) {}

  Result<bool> Next(std::size_t wanted, Rows& rows) override {
    Result<bool> more = merge_.Next(wanted, rows.addresses);
    for (std::uint32_t part = 0; part < bytes_read_.size(); ++part) {
      matcher_.profile(part).bytes_read += std::exchange(bytes_read_[part], 0);
    }
    return more;
  }

  [[nodiscard]] std::optional<std::uint64_t> total() const override {
    if (matcher_.has_keys() || matcher_.filter() != nullptr) return std::nullopt;
    return matcher_.table().live_rows();
  }

 private:
  Matcher& matcher_;
  std::vector<std::uint64_t> bytes_read_;
  KeyMerge merge_;
};

}  // namespace

std::unique_ptr<RowSource> ScanRows(Matcher& matcher) { return std::make_unique<Scan>(matcher); }

std::unique_ptr<RowSource> ScanRowsByKey(Matcher& matcher) {
  return std::make_unique<ScanByKey>(matcher);
}

}  // namespace winnow
