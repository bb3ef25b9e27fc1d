#include "query/sort_keys.h"

#include <array>

#include "column/ordinal.h"

namespace winnow {

void PackSortValue(const Batch& values, std::size_t i, const SortKey& key, std::string& out) {
  const bool is_null = values.nulls[i] != 0;
  out += is_null == key.nulls_first ? '\0' : '\1';
  if (is_null) return;
  const char flip = key.descending ? '\xff' : '\0';
  if (HoldingOf(values.type) == Holding::kBytes) {
    // A zero gets a one after it, so that two zeros can end the string.
    for (const char byte : values.bytes[i]) {
      out += static_cast<char>(byte ^ flip);
      if (byte == 0) out += static_cast<char>(1 ^ flip);
    }
    out.append(2, flip);
    return;
  }
  const std::int64_t ordinal = HoldingOf(values.type) == Holding::kInteger
                                   ? values.integers[i]
                                   : OrdinalOfReal(Type::kDouble, values.reals[i] + 0.0);
  const std::uint64_t bits = static_cast<std::uint64_t>(ordinal) ^ (std::uint64_t{1} << 63);
  const std::array big_endian = {__builtin_bswap64(key.descending ? ~bits : bits)};
  out += AsText(AsBytes(big_endian));
}

}  // namespace winnow
