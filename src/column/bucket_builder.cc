#include "column/bucket_builder.h"

#include <algorithm>
#include <numeric>

#include "column/column_format.h"
#include "expr/collation.h"

namespace winnow {
namespace {

constexpr std::size_t kBucketRows = 8;
constexpr std::size_t kListedBytesMax = 128;  // Of a block's average string.
// Zone maps are enough if a value lies in the zones of about this many blocks, and of few of all.
constexpr double kOverlappingZonesMax = 4;

double LengthOf(Range zone) {
  return zone.least > zone.most ? 0
                                : static_cast<double>(static_cast<std::uint64_t>(zone.most) -
                                                      static_cast<std::uint64_t>(zone.least));
}

}  // namespace

std::uint16_t BucketHash(const Batch& values, std::size_t i, std::string& scratch) {
  if (values.type == Type::kInt) {
    return static_cast<std::uint16_t>(Hash(AsBytes(std::array{values.integers[i]})));
  }
  scratch.clear();
  AppendFolded(values.bytes[i], scratch);
  return static_cast<std::uint16_t>(Hash(AsBytes(scratch)));
}

void BucketBuilder::Add(const Batch& block) {
  Range zone = kNoZone;
  std::size_t bytes = 0;
  is_hopeless_ |= block.type != Type::kInt && block.type != Type::kString;
  for (std::size_t row = 0; row < block.size() && !is_hopeless_; ++row) {
    if (block.nulls[row] != 0) continue;
    if (block.type == Type::kString) {
      bytes += block.bytes[row].size();
    } else {
      zone = {std::min(zone.least, block.integers[row]), std::max(zone.most, block.integers[row])};
    }
  }
  is_hopeless_ |= bytes > kListedBytesMax * kBlockRows;
  if (is_hopeless_) return;
  zone_ = {std::min(zone_.least, zone.least), std::max(zone_.most, zone.most)};
  block_spans_ += LengthOf(zone);
  std::string scratch;
  for (std::size_t row = 0; row < block.size(); ++row) {
    nulls_.push_back(block.nulls[row] != 0);
    hashes_.push_back(block.nulls[row] != 0 ? 0 : BucketHash(block, row, scratch));
  }
}

BucketBuilder::Lists BucketBuilder::Finish() const {
  const bool has_zones = zone_.least <= zone_.most;
  const double overlap_max =
      std::min(kOverlappingZonesMax, static_cast<double>(DivideUp(hashes_.size(), kBlockRows)) / 2);
  if (is_hopeless_ || hashes_.size() <= kBlockRows ||
      (has_zones && block_spans_ <= overlap_max * LengthOf(zone_))) {
    return {};
  }
  const std::size_t buckets = std::bit_ceil(hashes_.size() / kBucketRows);
  Lists lists{std::vector<std::int64_t>(buckets + 1), {}};
  for (std::size_t row = 0; row < hashes_.size(); ++row) {
    if (!nulls_[row]) ++lists.starts[hashes_[row] & (buckets - 1)];
  }
  std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
  lists.rows.resize(lists.starts.back());
  for (std::size_t row = hashes_.size(); row-- > 0;) {
    if (nulls_[row]) continue;
    lists.rows[--lists.starts[hashes_[row] & (buckets - 1)]] = static_cast<std::int64_t>(row);
  }
  return lists;
}

}  // namespace winnow
