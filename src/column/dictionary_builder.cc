#include "column/dictionary_builder.h"

#include <algorithm>
#include <numeric>

#include "column/ordinal.h"

namespace winnow {

bool DictionaryBuilder::Add(const Batch& block) {
  constexpr std::size_t kTrialRows = std::size_t{4} * kBlockRows;
  const std::size_t before = rows();
  if (before >= kTrialRows && 8 * entries() > 7 * before) return false;
  codes_.resize(before + block.size(), kNull);
  const bool is_variable = HoldingOf(type_) == Holding::kBytes;
  for (std::size_t row = 0; row < block.size(); ++row) {
    if (block.nulls[row] != 0) continue;
    const std::array ordinal = {is_variable ? 0 : OrdinalAt(block, row)};
    const std::string_view value = is_variable ? block.bytes[row] : AsText(AsBytes(ordinal));
    const std::size_t code =
        value.size() > limits_.bytes ? limits_.entries : entries_.Intern(value);
    if (code >= limits_.entries || entries_.bytes() > limits_.bytes) {
      codes_.resize(before);
      return false;
    }
    codes_[before + row] = static_cast<std::uint16_t>(code);
  }
  return true;
}

void DictionaryBuilder::Sort() {
  std::vector<std::uint16_t> order(entries());
  std::iota(order.begin(), order.end(), 0);
  if (HoldingOf(type_) == Holding::kBytes) {
    std::ranges::sort(order, {}, [&](std::size_t code) { return BytesOf(code); });
  } else {
    std::ranges::sort(order, {}, [&](std::size_t code) { return OrdinalOf(code); });
  }
  std::vector<std::uint16_t> ranks(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) ranks[order[i]] = static_cast<std::uint16_t>(i);
  for (std::uint16_t& code : codes_) code = code == kNull ? kNull : ranks[code];
  order_ = std::move(order);
}

std::span<const std::uint16_t> DictionaryBuilder::CodesOf(std::size_t block) const {
  const std::size_t first = block * kBlockRows;
  return std::span(codes_).subspan(first, std::min<std::size_t>(kBlockRows, rows() - first));
}

void DictionaryBuilder::Restore(std::size_t block, Batch& into) const {
  const std::span<const std::uint16_t> codes = CodesOf(block);
  into.Reset(type_, codes.size());
  for (std::size_t row = 0; row < codes.size(); ++row) {
    if (codes[row] == kNull) {
      into.nulls[row] = 1;
    } else if (HoldingOf(type_) == Holding::kBytes) {
      into.bytes[row] = BytesOf(codes[row]);
    } else {
      SetOrdinal(into, row, OrdinalOf(codes[row]));
    }
  }
}

}  // namespace winnow
