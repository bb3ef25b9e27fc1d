#include "base/bytes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace winnow {

void ByteWriter::Append(Bytes more) { bytes_.insert(bytes_.end(), more.begin(), more.end()); }

std::string ByteReader::GetString() {
  const std::vector<char> text = GetArray<char>();
  return {text.begin(), text.end()};
}

Bytes ByteReader::Take(std::uint64_t count, std::size_t element_bytes) {
  if (!ok_ || count > rest_.size() / element_bytes) {
    ok_ = false;
    return {};
  }
  const Bytes taken = rest_.first(count * element_bytes);
  rest_ = rest_.subspan(taken.size());
  return taken;
}

std::uint64_t Hash(Bytes bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace winnow
