#include "query/binned_sum.h"

#include <cmath>

namespace winnow {

void BinnedSum::Raise(int lowest) {
  for (int bin = 0, by = lowest - lowest_; bin < kBins; ++bin) {
    bins_[bin] = bin + by < kBins ? bins_[bin + by] : 0;
  }
  lowest_ = lowest;
}

// u8 lowest place | u8 with a bit for each bin that is not zero | those bins
void BinnedSum::Save(std::string& out) const {
  out += static_cast<char>(lowest_);
  const std::size_t flags = out.size();
  out += '\0';
  for (int bin = 0; bin < kBins; ++bin) {
    if (bins_[bin] == 0) continue;
    out[flags] = static_cast<char>(out[flags] | 1 << bin);
    out += AsText(AsBytes(std::array{bins_[bin]}));
  }
}

void BinnedSum::Merge(ByteReader& in) {
  const int lowest = in.Get<std::uint8_t>();
  const unsigned flags = in.Get<std::uint8_t>();
  if (lowest > lowest_) Raise(lowest);
  for (int bin = 0; bin < kBins; ++bin) {
    if (((flags >> bin) & 1) == 0) continue;
    const auto part = in.Get<Wide>();
    if (lowest + bin >= lowest_) bins_[lowest + bin - lowest_] += part;
  }
}

double BinnedSum::Total() const {
  __extension__ using Unsigned = unsigned __int128;
  // The digits of the sum's size, in base 2 to the 64, above one of zero.
  std::array<std::uint64_t, kBins + 2> digits{};
  const auto is_size = [&](int sign) {
    Wide carry = 0;
    for (int bin = 0; bin < kBins; ++bin) {
      carry += sign * bins_[bin];
      digits[bin + 1] = static_cast<std::uint64_t>(carry);
      carry >>= 64;
    }
    digits.back() = static_cast<std::uint64_t>(carry);
    return carry >= 0;
  };
  const bool is_negative = !is_size(1) && is_size(-1);
  int top = kBins + 1;
  while (top > 1 && digits[top] == 0) --top;
  Unsigned leading = Unsigned{digits[top]} << 64 | digits[top - 1];
  // The rest matters only for breaking a tie.
  for (int i = 0; i < top - 1; ++i) leading |= digits[i] != 0 ? 1 : 0;
  const double size =
      std::ldexp(static_cast<double>(leading), 64 * (lowest_ + top - 2) - kUnitPosition);
  return is_negative ? -size : size;
}

}  // namespace winnow
